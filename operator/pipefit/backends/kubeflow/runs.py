"""Kubeflow's own records of runs."""

from pipefit.api.model import Json
from pipefit.backends.kubeflow.api import TRYING_AGAIN, V1, V2, KubeflowApi, KubeflowError
from pipefit.results.kubeflow.stored_run import Metrics, StoredRun, read_metrics, read_stored_run


class Runs:
    def __init__(self, api: KubeflowApi) -> None:
        self._api = api

    async def get(self, run_id: str) -> StoredRun | None:
        try:
            return read_stored_run(await self._api.get(f"{V2}/runs/{run_id}"))
        except KubeflowError as error:
            if not error.is_absent(run_id):
                raise
            return None
        except ValueError as error:
            raise KubeflowError(
                f"Kubeflow Pipelines gave {error} for the run {run_id}; {TRYING_AGAIN}"
            ) from error

    async def tasks(self, run_id: str) -> list[Json]:
        """Only a server without ML Metadata has them."""
        return [task async for task in self._api.items(f"{V2}/runs/{run_id}/tasks", "tasks", {})]

    async def metrics(self, run_id: str) -> Metrics:
        """Those that were reported for a v1 run. A server without the older API has none."""
        try:
            return read_metrics(await self._api.get(f"{V1}/runs/{run_id}"))
        except KubeflowError as error:
            if error.status not in (404, 501):
                raise
            return {}

    async def terminate(self, run_id: str) -> None:
        try:
            await self._api.post(f"{V2}/runs/{run_id}:terminate", {})
        except KubeflowError as error:
            # It has just ended, or is being terminated already.
            if error.status != 400:
                raise

    async def delete(self, run_id: str) -> bool:
        """Whether it was there."""
        try:
            await self._api.delete(f"{V2}/runs/{run_id}")
        except KubeflowError as error:
            if not error.is_absent(run_id):
                raise
            return False
        return True
