"""The operator's log: one line for each record, as text or as JSON."""

import json
import logging
from datetime import UTC, datetime


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "run": str(getattr(record, "run", "")),
            "message": record.getMessage(),
            "error": self.formatException(record.exc_info) if record.exc_info else "",
        }
        if self._as_json:
            return json.dumps({name: value for name, value in fields.items() if value})
        # A message may quote a user's text, which must not pass for another record.
        message = "".join(c if c.isprintable() else " " for c in fields["message"])
        line = " ".join(filter(None, (fields["time"], fields["level"], fields["run"], message)))
        return f"{line}\n{fields['error']}".rstrip()


def configure_logging(level: str, *, as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    if level != "debug":
        # Kopf logs every handler call, and a traceback for every outage that watch.py reports in a line.
        logging.getLogger("kopf").setLevel(logging.CRITICAL)
        logging.getLogger("kopf.objects").setLevel(logging.ERROR)
