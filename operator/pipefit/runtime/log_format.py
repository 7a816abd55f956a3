"""The operator's log: one line for each record, as text or as JSON."""

import logging
from datetime import UTC, datetime

from pythonjsonlogger.json import JsonFormatter


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        line = " ".join(filter(None, map(vars(record).get, ("time", "level", "run", "message"))))
        # A message may quote a user's text, which must not pass for another record.
        return "".join(c if c.isprintable() else " " for c in line)


def _add_fields(record: logging.LogRecord) -> bool:
    time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
    vars(record).update(time=time, level=record.levelname.lower(), logger=record.name)
    return True


def configure_logging(level: str, *, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_add_fields)
    handler.setFormatter(JsonFormatter(rename_fields={"exc_info": "error"}) if as_json else _TextFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    if level != "debug":
        # Kopf logs every retry of an outage that informer.py reports in one line.
        logging.getLogger("kopf").setLevel(logging.CRITICAL)
