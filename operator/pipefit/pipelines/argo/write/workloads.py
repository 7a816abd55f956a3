"""The workloads of a Workflow's `resource` steps, while they are sized."""

from collections.abc import Iterator, Mapping

from pipefit.api.model import Json
from pipefit.api.names import LAUNCHER_ANNOTATION, WORKFLOW_LABEL
from pipefit.api.problems import Problem, quote
from pipefit.api.reasons import Reason
from pipefit.documents.limits import Unreadable
from pipefit.pipelines.argo.read.calls import Call
from pipefit.pipelines.argo.read.workloads import Launch
from pipefit.pipelines.json_paths import part
from pipefit.pipelines.workloads.manifest import BadValue
from pipefit.pipelines.workloads.writing import write_workload
from pipefit.sizing.compiled_step import CompiledStep, Decision
from pipefit.sizing.findings import Findings
from pipefit.sizing.sized_step import SizedStep


class Launches:
    def __init__(self, calls: list[Call], findings: Findings) -> None:
        self._findings = findings
        self._launches: dict[Call, tuple[Launch, list[CompiledStep]]] = {}
        # Why the others cannot be sized.
        self.obstacles: dict[Call, str] = {}
        for call in calls:
            try:
                launch = Launch(call.merged, call.lookup)
                self._launches[call] = launch, list(launch.roles(call))
            except Unreadable as error:
                self.obstacles[call] = str(error)
                self._blame_parameter(call, error)

    def roles(self) -> Iterator[tuple[Call, CompiledStep]]:
        return ((call, role) for call, (_, roles) in self._launches.items() for role in roles)

    def write(
        self, call: Call, template: Json, decisions: Mapping[str, Decision]
    ) -> tuple[Json, list[SizedStep]]:
        """`decisions` are by role. With none, the template stays as it is."""
        if call not in self._launches:
            return template, []
        launch, _ = self._launches[call]
        try:
            steps = (
                write_workload(launch.workload, decisions, pod_metadata(launch), self._findings)
                if decisions
                else []
            )
            launch.workload.check_parameters()
        except Unreadable as error:
            if not self._blame_parameter(call, error) and decisions:
                message = f"step {quote(call.name)}: its workload cannot be sized: {error}"
                self._findings.refuse(Problem(Reason.UNSUPPORTED, message, (), call.template_name))
            return template, []
        if not decisions:
            return template, []
        call.meter.spend(0, launch.workload.manifest.work // 2)
        if not launch.resource.get("successCondition"):
            text = "it has no successCondition, so it ends before its workload does, whose hours stay unknown"
            self._findings.warn(text, call.name)
        return template | {"resource": part(template, "resource") | {"manifest": launch.text}}, steps

    def _blame_parameter(self, call: Call, error: Unreadable) -> bool:
        if not (isinstance(error, BadValue) and error.parameter):
            return False
        message, field = f"step {quote(call.name)}, {error}", ("spec", "parameters", error.parameter)
        self._findings.refuse(Problem(Reason.INVALID_PARAMETER, message, field, call.template_name))
        return True


def pod_metadata(launch: Launch) -> Json:
    """Argo's own label is left out, or its controller would take the pods for steps."""
    metadata = {"labels": {WORKFLOW_LABEL: "{{workflow.name}}"}}
    # A second try must be able to apply the same manifest again, and a Job's pod template cannot change.
    is_applied = launch.resource["action"] == "apply"
    return metadata if is_applied else metadata | {"annotations": {LAUNCHER_ANNOTATION: "{{pod.name}}"}}
