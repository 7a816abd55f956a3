"""What an administrator can set. `pipefit operator --help` describes each one."""

from dataclasses import dataclass, field
from pathlib import Path

from pipefit.api.model import Json
from pipefit.runtime.manager import Options


@dataclass(frozen=True)
class Settings(Options):
    instance_id: str | None = None
    # Empty means any.
    allowed_service_accounts: tuple[str, ...] = ()
    executor_resources: Json | None = None
    prometheus_url: str | None = None
    sample_seconds: float = 15
    prices: dict[str, float] = field(default_factory=dict)
    kubeflow_endpoint: str | None = None
    kubeflow_token_file: Path | None = None
    kubeflow_namespace: str = "kubeflow"
    kubeflow_metadata_address: str | None = None
