"""What the real Kubeflow Pipelines and ML Metadata answered. `record.py` writes the files.

    reply("run-absent", run_id="x")    # the status and body of one exchange in exchanges.json
    recorded = load("tour")            # a run that the operator followed; record.py lists them
    recorded.workflow("last")          # its Workflow; also "created", and "working" if a step was seen so
    recorded.runs["last"]              # GET of the run; also "created"
    recorded.metadata                  # ML Metadata's answers, as bytes, by method and request
    recorded.tasks                     # in their place, from a server that has no ML Metadata

To keep them small, a run's answers lack the pipeline's own text and the Workflow's managedFields.
"""

import base64
import gzip
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
# What stands in exchanges.json for the id of a run.
RUN_ID = "00000000-0000-0000-0000-000000000000"
# So small that ML Metadata had to answer in pages.
METADATA_PAGE_SIZE = 5


@dataclass(frozen=True)
class Recording:
    # The SizedRun's spec, with the pipeline's text.
    spec: dict
    workflows: dict
    runs: dict
    metadata: dict
    tasks: list

    @property
    def run_id(self):
        return self.runs["created"]["run_id"]

    def workflow(self, moment):
        return json.loads(json.dumps(self.workflows[moment]))


@cache
def _exchanges():
    return json.loads((FOLDER / "exchanges.json").read_text())


def reply(name, run_id=RUN_ID):
    exchange = _exchanges()[name]
    return exchange["status"], json.loads(json.dumps(exchange["body"]).replace(RUN_ID, run_id))


@cache
def load(name):
    """Shared between tests: do not change it."""
    saved = json.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))
    metadata = {
        (method, base64.b64decode(request)): base64.b64decode(answer)
        for method, request, answer in saved["metadata"]
    }
    return Recording(saved["spec"], saved["workflows"], saved["runs"], metadata, saved["tasks"])
