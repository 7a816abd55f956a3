"""A pipeline that is in the cluster already."""

import time

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.api.starting.schedule import parse_schedule
from pipefit.client.cluster import Cluster
from pipefit.client.cron_workflows import workflow_of
from pipefit.client.finding import read, split_kind
from pipefit.results.stored.starters import Schedule, Starter, Template


def source_of(cluster: Cluster, text: str) -> tuple[Json, Json]:
    """For `--from`: the pipeline, as `submit` takes it, and the further fields of the run."""
    sources = ("WorkflowTemplate", "ClusterWorkflowTemplate", "CronWorkflow", Template.kind, Schedule.kind)
    kind, name = split_kind(text, sources)
    if kind is None:
        raise Refusal(
            Problem(Reason.INVALID_SPEC, f"{quote(text)} has no kind; write workflowtemplate/{name}")
        )
    if kind.endswith("WorkflowTemplate"):
        scope = {"clusterScope": True} if kind == "ClusterWorkflowTemplate" else {}
        return {"workflowTemplateRef": {"name": name} | scope}, {}
    if kind == "CronWorkflow":
        return workflow_of(cluster.get(cluster.path(kind, name))), {}
    found: Starter = read(cluster, Template, name) if kind == Template.kind else read(cluster, Schedule, name)
    spec = parse_schedule(found.spec).run_spec(time.time()) if kind == Schedule.kind else found.run_spec
    return spec["pipeline"], {field: value for field, value in spec.items() if field != "pipeline"}
