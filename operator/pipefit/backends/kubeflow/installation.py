"""Where Kubeflow would run a namespace's pipelines, and the experiment that takes them there.

A run has no namespace of its own in Kubeflow's API. A multi-user install takes that of the experiment. A
single-user install always takes its own, so it can serve no SizedRun elsewhere.
"""

from pipefit.api.model import Json
from pipefit.api.problems import Problem, Refusal, quote
from pipefit.api.reasons import Reason
from pipefit.backends.kubeflow.api import V2, KubeflowApi, KubeflowError, equal_to

DEFAULT_EXPERIMENT = "Default"

_LONGEST_EXPERIMENT = 128


class Installation:
    def __init__(self, api: KubeflowApi, own_namespace: str) -> None:
        self._api = api
        # The API does not tell it, so it is a setting until a run shows that to be wrong.
        self.own_namespace: str | None = own_namespace
        self._is_confirmed = self._is_multi_user = False

    def confirm(self, namespace: str) -> None:
        """Kubeflow has made a Workflow there."""
        self._is_confirmed |= namespace == self.own_namespace

    def discard_own_namespace(self) -> bool:
        """For a run without a Workflow. Whether the setting can be to blame."""
        if self._is_confirmed or self._is_multi_user:
            return False
        self.own_namespace = None
        return True

    async def scope(self, namespace: str) -> Json:
        """What a request must say to stay within `namespace`. Raises Refusal where none can."""
        self._is_multi_user = bool((await self._api.get(f"{V2}/healthz")).get("multi_user"))
        if self._is_multi_user:
            return {"namespace": namespace}
        if namespace != self.own_namespace:
            raise self.refusal(namespace)
        return {}

    def refusal(self, namespace: str) -> Refusal:
        message = (
            "this single-user Kubeflow Pipelines starts its pods in another namespace than the operator's "
            "--kubeflow-namespace names; correct that setting"
            if self.own_namespace is None
            else f"this single-user Kubeflow Pipelines starts every pod in {quote(self.own_namespace)}, "
            f"where a run from {quote(namespace)} may not act; create the SizedRun there, or use a "
            "multi-user install"
        )
        return Refusal(Problem(Reason.SUBMISSION_REFUSED, message, ("metadata", "namespace")))

    async def experiment_id(self, namespace: str, name: str) -> str:
        """The experiment is created if it is missing."""
        if len(name) > _LONGEST_EXPERIMENT:
            message = f"{quote(name)} is too long for Kubeflow; use at most {_LONGEST_EXPERIMENT} characters"
            raise Refusal(Problem(Reason.INVALID_SPEC, message, ("spec", "kubeflow", "experiment")))
        scope = await self.scope(namespace)
        if found := await self._find_experiment(scope, name):
            return found
        try:
            created = await self._api.post(f"{V2}/experiments", scope | {"display_name": name})
        except KubeflowError as error:
            # Runs that were applied together all find it missing.
            if error.status == 409 and (found := await self._find_experiment(scope, name)):
                return found
            raise
        return str(created["experiment_id"])

    async def _find_experiment(self, scope: Json, name: str) -> str | None:
        query = scope | equal_to("display_name", name)
        async for experiment in self._api.items(f"{V2}/experiments", "experiments", query):
            if experiment.get("namespace") == scope.get("namespace"):
                return str(experiment["experiment_id"])
        return None
