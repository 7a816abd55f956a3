"""`pipefit operator`: the controller. Every flag can also be set in the environment."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pipefit.cli.options.sizes import executor_from
from pipefit.cli.terminal import Failure

LogLevel = Literal["debug", "info", "warning", "error"]


def _setting(flag: str, text: str, *aliases: str, **options: Any) -> Any:
    variable = f"PIPEFIT_{flag.upper().replace('-', '_')}"
    return typer.Option(f"--{flag}", *aliases, envvar=variable, help=text, **options)


def command(
    kubeconfig: Annotated[
        str | None, _setting("kubeconfig", "Default: the pod's service account, or else kubectl's file.")
    ] = None,
    context: Annotated[str | None, _setting("context", "The kubeconfig's context to use.")] = None,
    namespace: Annotated[
        list[str] | None, _setting("namespace", "Serve only this one; may be repeated. Default: all.", "-n")
    ] = None,
    instance_id: Annotated[
        str | None, _setting("instance-id", "The instanceID of Argo's controller.")
    ] = None,
    executor_resources: Annotated[
        str | None, _setting("executor-resources", "Argo's executor.resources as JSON, for the fit check.")
    ] = None,
    allowed_service_account: Annotated[
        list[str] | None,
        _setting("allowed-service-account", "Reject runs that use any other; may be repeated. Default: any."),
    ] = None,
    lease_namespace: Annotated[
        str | None,
        _setting("lease-namespace", "Elect a leader through the Lease 'pipefit' in this namespace."),
    ] = None,
    http_address: Annotated[
        str, _setting("http-address", "Where /healthz, /readyz and /metrics listen.")
    ] = "127.0.0.1",
    http_port: Annotated[int, _setting("http-port", "Their port; 0 for none.", min=0, max=65535)] = 8080,
    log_format: Annotated[Literal["text", "json"], _setting("log-format", "One line a record.")] = "text",
    log_level: Annotated[LogLevel, _setting("log-level", "The least that is logged.")] = "info",
    watch_timeout: Annotated[
        int, _setting("watch-timeout", "Seconds after which a watch is renewed, and a stall noticed.", min=1)
    ] = 30,
    request_timeout: Annotated[
        float, _setting("request-timeout", "Seconds to wait for the answer to a request.", min=0.1)
    ] = 30,
    prometheus_url: Annotated[
        str | None, _setting("prometheus-url", "Where to ask for GPU figures, and for those of an outage.")
    ] = None,
    sample_seconds: Annotated[
        float, _setting("sample-seconds", "How often to ask the metrics API about running steps.", min=0.1)
    ] = 15,
    prices: Annotated[
        str | None, _setting("prices", "Of a core-, GiB- and GPU-hour: cpu=0.03,memory=0.004,gpu=2.5.")
    ] = None,
    kubeflow_endpoint: Annotated[
        str | None, _setting("kubeflow-endpoint", "The URL of the Kubeflow Pipelines API server.")
    ] = None,
    kubeflow_token_file: Annotated[
        Path | None, _setting("kubeflow-token-file", "A projected token, for a multi-user install.")
    ] = None,
    kubeflow_namespace: Annotated[
        str, _setting("kubeflow-namespace", "Where a single-user install runs its pipelines.")
    ] = "kubeflow",
    kubeflow_metadata_address: Annotated[
        str | None, _setting("kubeflow-metadata-address", "HOST:PORT of the ML Metadata gRPC server.")
    ] = None,
) -> None:
    """Run the controller."""
    from pipefit.controllers.main import run_operator
    from pipefit.controllers.settings import Settings
    from pipefit.results.usage.totals import parse_prices
    from pipefit.runtime.log_format import configure_logging

    for name, url in (("kubeflow-endpoint", kubeflow_endpoint), ("prometheus-url", prometheus_url)):
        if url and not url.startswith(("http://", "https://")):
            raise Failure(f"--{name}: {url} is not a URL; begin it with http:// or https://")
    try:
        price_of = parse_prices(prices)
    except ValueError as error:
        raise Failure(f"--prices: {error}") from error
    configure_logging(log_level, as_json=log_format == "json")
    run_operator(
        Settings(
            kubeconfig=kubeconfig,
            context=context,
            namespaces=_names(namespace),
            instance_id=instance_id,
            http_address=http_address,
            http_port=http_port,
            lease_namespace=lease_namespace,
            allowed_service_accounts=_names(allowed_service_account),
            executor_resources=executor_from(executor_resources),
            watch_timeout=watch_timeout,
            request_timeout=request_timeout,
            prometheus_url=prometheus_url,
            sample_seconds=sample_seconds,
            prices=price_of,
            kubeflow_endpoint=kubeflow_endpoint,
            kubeflow_token_file=kubeflow_token_file,
            kubeflow_namespace=kubeflow_namespace,
            kubeflow_metadata_address=kubeflow_metadata_address,
        )
    )


def _names(values: list[str] | None) -> tuple[str, ...]:
    """In the environment, several names are separated by spaces or commas."""
    return tuple(dict.fromkeys(name for value in values or () for name in value.replace(",", " ").split()))
