"""What the fit check is told about the cluster.

The operator fills this from its watches and `submit --dry-run` from plain reads, so both reach one verdict.
None always means "not known", which is different from "there are none": nothing is rejected because of it.
"""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from pipefit.api.checks.resources import amount_fault, is_object_name, name_fault
from pipefit.api.model import Json, mapping, mappings
from pipefit.api.problems import quote
from pipefit.api.quantity import quantity_text
from pipefit.sizing.sized_step import SizedStep

# Each name costs a request, and a pipeline can name any number of them.
MOST_NAMES = 20

_EXECUTOR_EXAMPLE = '{"requests": {"cpu": "100m", "memory": "64Mi"}}'


@dataclass(frozen=True)
class ClusterFacts:
    # Objects as the API server returns them. Nodes may have been through `trim_node`.
    quotas: Collection[Json] | None = None
    limit_ranges: Collection[Json] | None = None
    nodes: Collection[Json] | None = None
    # Those of `needed_names` that exist.
    claims: Collection[str] | None = None
    service_accounts: Collection[str] | None = None
    # Argo's `executor.resources`, which its init and wait containers get. {} means that it sets none.
    executor_resources: Json | None = None


def trim_node(node: Json) -> Json:
    """The parts that decide what a node could hold. They do not change with a heartbeat."""
    metadata, spec = node["metadata"], node.get("spec") or {}
    return {
        "metadata": {"name": metadata["name"], "labels": metadata.get("labels") or {}},
        "spec": {"taints": spec.get("taints") or [], "unschedulable": bool(spec.get("unschedulable"))},
        "status": {"allocatable": (node.get("status") or {}).get("allocatable") or {}},
    }


def needed_names(steps: Collection[SizedStep]) -> tuple[set[str], set[str]]:
    """The claims and the service accounts to look up. Each is a valid name, so it is safe in a URL."""

    def first_valid(names_in: Callable[[Json], Iterator[str]]) -> set[str]:
        names = dict.fromkeys(name for step in steps for name in names_in(step.pod))
        return set(list(filter(is_object_name, names))[:MOST_NAMES])

    return first_valid(claim_names), first_valid(account_names)


def claim_names(pod: Json) -> Iterator[str]:
    for volume in mappings(pod.get("volumes")):
        if isinstance(name := mapping(volume.get("persistentVolumeClaim")).get("claimName"), str):
            yield name


def account_names(pod: Json) -> Iterator[str]:
    # Kubernetes keeps "default" in every namespace, so most runs need no look-up at all.
    if isinstance(name := pod.get("serviceAccountName"), str) and name != "default":
        yield name


def parse_executor_resources(text: str | None) -> Json | None:
    """The value of `--executor-resources`. Raises ValueError with the fix."""
    if text is None or not text.strip():
        return None
    try:
        given = json.loads(text)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or not all(
        side in ("requests", "limits") and isinstance(amounts, dict) for side, amounts in given.items()
    ):
        raise ValueError(
            f"{quote(text)} will not do; write Argo's executor.resources as JSON, such as "
            f"{_EXECUTOR_EXAMPLE}, or {{}} if Argo sets none"
        )
    for side, amounts in given.items():
        for resource, value in amounts.items():
            if fault := name_fault(resource) or amount_fault(resource, value):
                raise ValueError(f"{side}: {fault}")
    return {side: {name: quantity_text(value) for name, value in given[side].items()} for side in given}
