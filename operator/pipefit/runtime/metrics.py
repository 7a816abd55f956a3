"""The Prometheus metrics that every controller shares."""

from prometheus_client import Counter, Gauge

ERRORS = Counter(
    "pipefit_errors", "Failures that are retried (api), dropped (event) or bugs (internal).", ["kind"]
)
QUEUE_DEPTH = Gauge("pipefit_queue_depth", "Runs, templates, schedules and sweeps that wait for a worker.")
LEADER = Gauge("pipefit_leader", "1 on the replica that acts.")

for _kind in ("api", "event", "internal"):
    ERRORS.labels(_kind)
