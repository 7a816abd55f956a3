"""Where a pod may go: its node selector, its required node affinity and its tolerations.

A rule that holds a placeholder is taken to allow every node, since only the running workflow knows its value.
"""

from dataclasses import dataclass

from pipefit.api.model import Json, mapping, mappings
from pipefit.api.quantity import quantity_text

_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
# These come and go with a node's health or its start, and say nothing about what it is for.
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")


@dataclass(frozen=True)
class Placement:
    selector: dict[str, str]
    # A node must match one of them. None where the pod has no required affinity.
    terms: list[Json] | None
    # None where they are known only at run time.
    tolerations: list[Json] | None

    def selects(self, node: Json) -> bool:
        labels = node["metadata"].get("labels") or {}
        return self.selector.items() <= labels.items()

    def has_affinity_for(self, node: Json) -> bool:
        return self.terms is None or any(_matches_term(term, node["metadata"]) for term in self.terms)

    def untolerated(self, node: Json) -> Json | None:
        """A taint that keeps the pod off this node."""
        spec = node.get("spec") or {}
        taints = [t for t in spec.get("taints") or () if not t["key"].startswith(_PASSING_TAINTS)]
        for taint in [*taints, _CORDON] if spec.get("unschedulable") else taints:
            if taint.get("effect") != "PreferNoSchedule" and not self._tolerates(taint):
                return taint
        return None

    def _tolerates(self, taint: Json) -> bool:
        return self.tolerations is None or any(
            toleration.get("effect") in (None, "", taint.get("effect"))
            and toleration.get("key") in (None, "", taint["key"])
            and (
                toleration.get("operator") == "Exists"
                or (toleration.get("value") or "") == (taint.get("value") or "")
            )
            for toleration in self.tolerations
        )


def read_placement(spec: Json) -> Placement:
    selector = {key: quantity_text(value) for key, value in mapping(spec.get("nodeSelector")).items()}
    affinity = mapping(mapping(spec.get("affinity")).get("nodeAffinity"))
    terms = mappings(
        mapping(affinity.get("requiredDuringSchedulingIgnoredDuringExecution")).get("nodeSelectorTerms")
    )
    tolerations = spec.get("tolerations")
    return Placement(
        {key: value for key, value in selector.items() if "{{" not in key + value},
        terms if terms and "{{" not in str(terms) else None,
        None if "{{" in str(tolerations) else mappings(tolerations),
    )


def _matches_term(term: Json, metadata: Json) -> bool:
    labels = metadata.get("labels") or {}
    on_labels, on_fields = mappings(term.get("matchExpressions")), mappings(term.get("matchFields"))
    return (
        bool(on_labels or on_fields)
        and all(meets_requirement(rule, labels.get(str(rule.get("key")))) for rule in on_labels)
        and all(meets_requirement(rule, metadata["name"]) for rule in on_fields)
    )


def meets_requirement(rule: Json, value: str | None) -> bool:
    """A selector's requirement, for a node's label or a pod's priority class. None is an absent value."""
    given = rule.get("values")
    values = given if isinstance(given, list) else []
    match rule.get("operator"):
        case "In":
            return value is not None and value in values
        case "NotIn":
            return value is None or value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" as operator:
            try:
                difference = int(str(value)) - int(str(values[0]))
            except (ValueError, IndexError):
                return False
            return difference > 0 if operator == "Gt" else difference < 0
    return False
