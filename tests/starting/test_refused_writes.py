"""The API server's admission is in the way of what a template or a sweep writes, and then no longer."""

from contextlib import contextmanager

import pytest

from pipefit.kube.errors import ApiError
from tests.harness.kube import eventually
from tests.starting.objects import INLINE, PIPELINE, manifest, sweep, template

WRITES = {
    "workflowtemplates": (template(), PIPELINE | {"kind": "WorkflowTemplate"}, "Sized"),
    "sizedruns": (sweep(), manifest("SizedRun", "probe", pipeline=INLINE), "Running"),
}


def policy(name, rule, selector):
    constraints = {"resourceRules": [rule], "namespaceSelector": selector}
    yield (
        "ValidatingAdmissionPolicy",
        {"spec": {"matchConstraints": constraints, "validations": [{"expression": "false"}]}},
    )
    yield "ValidatingAdmissionPolicyBinding", {"spec": {"policyName": name, "validationActions": ["Deny"]}}


def webhook_that_is_down(name, rule, selector):
    hook = {
        "name": "down.example.com",
        "clientConfig": {"service": {"namespace": name, "name": "absent"}},
        "rules": [rule],
        "namespaceSelector": selector,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    yield "ValidatingWebhookConfiguration", {"webhooks": [hook]}


@contextmanager
def refusing(kube, namespace, guard, resource, probe):
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": [resource], "operations": ["CREATE"]}
    objects = dict(guard(namespace, rule, {"matchLabels": {"kubernetes.io/metadata.name": namespace}}))

    def is_refused():
        try:
            kube.create(probe, namespace, dry_run=True)
        except ApiError:
            return True

    try:
        for kind, fields in objects.items():
            kube.create({"kind": kind, "metadata": {"name": namespace}, **fields})
        eventually(is_refused)
        yield
    finally:
        for kind in objects:
            kube.delete(kind, namespace)


@pytest.mark.parametrize("resource", WRITES)
@pytest.mark.parametrize(
    ("guard", "reason"), [(policy, "SubmissionRefused"), (webhook_that_is_down, "SubmissionBlocked")]
)
def test_it_says_so_and_goes_on_by_itself(apply, kube, namespace, resource, guard, reason):
    starter, probe, afterwards = WRITES[resource]
    with refusing(kube, namespace, guard, resource, probe):
        made = apply(starter)
        assert "the API server refused the" in made.wait(reason=reason)["message"]
    made.wait(reason=afterwards)
