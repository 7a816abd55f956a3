"""How an Argo Workflow stands, as a run's phase, reason, message and steps.

The phase comes from the Workflow alone, so a run still ends properly when its nodes cannot be read.
"""

from collections.abc import Callable

from pipefit.api.model import Json
from pipefit.api.problems import quote
from pipefit.api.reasons import Phase, Reason
from pipefit.api.timestamps import seconds_of
from pipefit.results.argo import explanations
from pipefit.results.argo.explanations import Explanation
from pipefit.results.argo.nodes import UnreadableNodes, read_nodes
from pipefit.results.argo.steps import NEVER_STARTED, PodLookup, read_steps, take_tries
from pipefit.results.argo.templates import spec_of
from pipefit.results.bounds import bound_steps, brief
from pipefit.results.outcome import Outcome

Refinement = Callable[[list[Json]], list[Json]]

_NOT_PICKED_UP = Outcome(
    Phase.SUBMITTED,
    Reason.WAITING_FOR_ARGO,
    "waiting for Argo to start the Workflow; if this lasts, check that Argo's controller runs, watches this "
    "namespace and has the operator's instance id",
)
_PHASES = {"Error": Phase.FAILED} | {phase: phase for phase in (Phase.RUNNING, Phase.SUCCEEDED, Phase.FAILED)}
_STRICT_MODE = (
    "must use workflowTemplateRef",
    "templateReferencing",
    "when the controller is in reference mode",
)
# One way to stop a Workflow is to give it no time at all.
_TERMINATED = {"message": "stopped when the run was terminated"}
_REFUSALS = ("invalid spec", "cannot unmarshall spec")


def read_workflow(
    workflow: Json,
    refine: Refinement | None = None,
    *,
    pods: PodLookup | None = None,
    run: str | None = None,
) -> Outcome:
    """`refine` is a backend's chance to change the steps before they are explained and bounded.

    `run` is the name of a run that can be carried on, for the advice.
    """
    status = workflow.get("status") or {}
    phase = _PHASES.get(status.get("phase", ""))
    if phase is None:
        if not status.get("message"):
            return _NOT_PICKED_UP
        message = f"Argo holds the Workflow back: {brief(status['message'])}"
        return Outcome(Phase.SUBMITTED, Reason.WAITING_FOR_ARGO, message)
    steps, missing = _read_steps(workflow, refine or list, pods)
    tries = take_tries(steps)
    if spec_of(workflow).get("activeDeadlineSeconds") == 0:
        steps = [step | _TERMINATED if explanations.ran_out_of_time(step) else step for step in steps]
    if phase is Phase.RUNNING:
        reason, message = explanations.explain_progress(steps)
    elif phase is Phase.SUCCEEDED:
        reason, message = Reason.COMPLETED, explanations.explain_success(steps)
    else:
        reason, message = _explain_failure(workflow, steps, missing is None, run)
    kept, omitted = bound_steps(steps)
    return Outcome(
        phase,
        reason,
        message,
        progress=status.get("progress") if missing else _progress(steps),
        completion_time=None if phase is Phase.RUNNING else status.get("finishedAt"),
        steps=kept,
        steps_omitted=omitted,
        missing_results=missing,
        waiting_for_room=phase is Phase.RUNNING and explanations.waits_for_room(steps),
        has_trouble=any(one.state == "Failed" for one in tries) or any(map(explanations.lacks_room, steps)),
        tries=tries,
    )


def _read_steps(workflow: Json, refine: Refinement, pods: PodLookup | None) -> tuple[list[Json], str | None]:
    try:
        nodes = read_nodes(workflow["status"])
        return refine(read_steps(workflow, nodes, pods)) if nodes else [], None
    except UnreadableNodes as error:
        return [], str(error)
    except (TypeError, KeyError, AttributeError, ValueError) as error:
        # Argo's usual CRDs have no schema, so nothing guarantees the shape of a node.
        return [], f"the Workflow's nodes are not as Argo writes them ({error!r:.100}); try `argo get`"


def _progress(steps: list[Json]) -> str | None:
    """Not Argo's own figure, which counts every try: a run that succeeded would show 2/4."""
    phases = [step["phase"] for step in steps if step["phase"] != "Skipped" and "container" not in step]
    return f"{phases.count('Succeeded')}/{len(phases)}" if phases else None


def _explain_failure(workflow: Json, steps: list[Json], readable: bool, run: str | None) -> Explanation:
    words = workflow["status"].get("message") or ""
    if any(sign in words for sign in _STRICT_MODE):
        return Reason.WORKFLOW_REFUSED, (
            f"Argo refused the Workflow: {brief(words)}. Its templateReferencing is Strict or Secure, which "
            "allows only an unchanged WorkflowTemplate: use spec.pipeline.workflowTemplateRef and pass sizes "
            "as parameters that the template declares, or ask Argo's administrator to lift the restriction"
        )
    if words.startswith(_REFUSALS):
        advice = "fix the pipeline, which `pipefit render` and `argo lint` can check without a cluster"
        return Reason.WORKFLOW_REFUSED, f"Argo refused the Workflow: {brief(words)}; {advice}"
    failed = explanations.failed_steps(steps)
    if deadline := _explain_deadline(workflow, failed):
        return deadline
    if failed:
        return explanations.explain_failure(failed, run)
    if not readable and workflow["status"]["phase"] == "Failed":
        return Reason.STEP_FAILED, f"the workflow failed: {brief(words)}"
    return Reason.WORKFLOW_ERROR, f"Argo could not run the Workflow: {brief(words)}"


def _explain_deadline(workflow: Json, failed: list[Json]) -> Explanation | None:
    """A step's own timeout gives the same words as the Workflow's deadline, so the times must agree too."""
    status = workflow["status"]
    seconds = spec_of(workflow).get("activeDeadlineSeconds")
    try:
        # Both times are cut to whole seconds.
        if seconds_of(status["finishedAt"]) - seconds_of(status["startedAt"]) < float(str(seconds)) - 1:
            return None
    except (KeyError, TypeError, ValueError):
        return None
    late = [step for step in failed if explanations.ran_out_of_time(step)]
    # An exit handler may run past the deadline after an ordinary failure.
    if failed and not late:
        return None
    passed, advice = f"the deadline of {seconds}s passed", "raise spec.activeDeadlineSeconds"
    if not late:
        return Reason.DEADLINE_EXCEEDED, f"{passed}; {advice}"
    doing = "was running"
    if NEVER_STARTED in late[0]["message"]:
        doing, advice = "was still waiting for a node or for quota", f"ask for less, or {advice}"
    return Reason.DEADLINE_EXCEEDED, f"{passed} while step {quote(late[0]['name'])} {doing}; {advice}"
