"""An earlier attempt, from what is left of it.

Status has a summary of ten attempts and the steps of the last one. The steps of an older one are in its
Workflow. A retry takes that over, and leaves of the attempt only the steps that it keeps.
"""

from contextlib import suppress

from pipefit.api.definition import part_hashes
from pipefit.api.model import Json
from pipefit.api.names import ATTEMPT_LABEL
from pipefit.client.attempts.workflows import find_workflow
from pipefit.client.cluster import Cluster
from pipefit.client.errors import ForbiddenError, NotFoundError
from pipefit.results.argo.nodes import UnreadableNodes, read_nodes
from pipefit.results.argo.steps import read_steps, take_tries
from pipefit.results.argo.workflow import read_workflow
from pipefit.results.stored.run import Run


def attempt_of(cluster: Cluster, run: Run, number: int) -> Run:
    """The run with that attempt's status. Of the spec it has at most the parameters: no more is known."""
    if number == (run.attempt or 1):
        return run
    history = run.status.get("history", [])
    summary = next((one for one in history if one["attempt"] == number), None)
    if summary is None:
        oldest, latest = history[-1]["attempt"] if history else run.attempt or 1, run.attempt or 1
        known = f"attempts {oldest} to {latest}" if history else f"only attempt {latest}"
        absent = (
            f"attempt {number} is no longer kept" if 0 < number < oldest else f"there is no attempt {number}"
        )
        raise NotFoundError(f"{absent}: run {run.name} has {known}", 404)
    stored = run.status.get("previousResults") if summary is history[0] else None
    status = summary | (stored or _from_workflow(cluster, run, summary))
    metadata = run.manifest["metadata"]
    status["observedGeneration"] = metadata.get("generation", 0)
    is_same_work = summary.get("partHashes", {}).get("work") == part_hashes(run.spec).get("work")
    if run.parameters and not is_same_work:
        unknown = "this attempt's parameters are not shown, because the run has been edited since"
        status["warnings"] = [*status.get("warnings", ()), unknown]
    spec = {"parameters": run.parameters} if run.parameters and is_same_work else {}
    return Run(run.manifest | {"spec": spec, "status": status})


def replaced_pods(cluster: Cluster, run: Run, ended: Run) -> set[str]:
    """The pods of an attempt that a retry has not kept. A later pod may have the name of each."""
    workflow = None
    with suppress(ForbiddenError):
        workflow = None if ended.status.get("kubeflow") else find_workflow(cluster, run, ended.workflow_name)
    if workflow:
        if _is_as_left(workflow, ended.status):
            return set()
        steps = _steps_in(workflow)
    else:
        attempts = (run.status, *run.status.get("history", ()))
        holder = next((one for one in attempts if one.get("workflowName") == ended.workflow_name), {})
        if holder.get("attempt") == ended.attempt:
            return set()
        steps = holder.get("steps", [])
    kept = {step.get("podName") for step in _kept_of(steps, ended.status["attempt"])}
    return {step.pod_name for step in ended.steps if step.pod_name and step.pod_name not in kept}


def _from_workflow(cluster: Cluster, run: Run, summary: Json) -> Json:
    number, name = summary["attempt"], summary.get("workflowName")
    if not summary.get("startTime"):
        return {}
    if "kubeflow" in summary:
        return {"missingResults": f"the steps of attempt {number} are left only in Kubeflow Pipelines"}
    try:
        workflow = find_workflow(cluster, run, name)
    except ForbiddenError as error:
        return {"missingResults": f"the steps of attempt {number} are left only in its Workflow: {error}"}
    if workflow is None:
        return {"missingResults": f"the steps of attempt {number} are gone with its Workflow {name}"}
    if not _is_as_left(workflow, summary):
        lost = f"a retry has carried attempt {number} on, and the steps that it did not keep are gone"
        return {"steps": _kept_of(_steps_in(workflow), number), "missingResults": lost}
    outcome = read_workflow(workflow)
    found = {"steps": outcome.steps, "progress": outcome.progress, "stepsOmitted": outcome.steps_omitted}
    return {
        key: value for key, value in (found | {"missingResults": outcome.missing_results}).items() if value
    }


def _is_as_left(workflow: Json, summary: Json) -> bool:
    """`argo retry` changes the end before the operator changes the label."""
    status = workflow.get("status") or {}
    has_same_end = status.get("finishedAt") == summary.get("completionTime") or not status.get("phase")
    return workflow["metadata"]["labels"].get(ATTEMPT_LABEL) == str(summary["attempt"]) and has_same_end


def _steps_in(workflow: Json) -> list[Json]:
    """Also just after a retry, when it has no phase yet."""
    try:
        nodes = read_nodes(workflow.get("status") or {})
    except UnreadableNodes:
        return []
    take_tries(steps := read_steps(workflow, nodes) if nodes else [])
    return steps


def _kept_of(steps: list[Json], number: int) -> list[Json]:
    """Those of a later attempt that this one had too, as it had them."""
    return [
        {key: value for key, value in step.items() if (key, value) != ("keptFrom", number)}
        for step in steps
        if step.get("keptFrom", number + 1) <= number
    ]
