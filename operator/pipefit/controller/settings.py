"""What an administrator can set. `pipefit operator --help` describes each one."""

from dataclasses import dataclass
from pathlib import Path

from pipefit.api.model import Json


@dataclass(frozen=True)
class Settings:
    kubeconfig: str | None = None
    context: str | None = None
    # Empty means all of them.
    namespaces: tuple[str, ...] = ()
    instance_id: str | None = None
    http_address: str = "127.0.0.1"
    http_port: int = 8080
    lease_namespace: str | None = None
    # Empty means any.
    allowed_service_accounts: tuple[str, ...] = ()
    executor_resources: Json | None = None
    watch_timeout: int = 30
    request_timeout: float = 30
    kubeflow_endpoint: str | None = None
    kubeflow_token_file: Path | None = None
    kubeflow_namespace: str = "kubeflow"
    kubeflow_metadata_address: str | None = None
