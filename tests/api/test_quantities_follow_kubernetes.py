"""The real API server is the judge: it is asked, by dry run, to store a Pod with each amount."""

import random
import re

import pytest

from pipefit.api.checks.resources import amount_fault
from pipefit.api.quantity import QuantityError, format_quantity, parse_quantity
from tests.api.amounts import amount_text
from tests.harness.kube import ApiError


@pytest.fixture
def store(kube, namespace):
    def as_stored(limits, requests=None):
        """The container's resources as the server keeps them, or None if it refuses them."""
        resources = {"limits": limits, "requests": requests or {}}
        spec = {"containers": [{"name": "main", "image": "none", "resources": resources}]}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "judge"}, "spec": spec}
        try:
            return kube.create(pod, namespace, dry_run=True)["spec"]["containers"][0]["resources"]
        except ApiError as error:
            assert error.status in (400, 422), error
            return None

    return as_stored


def is_an_oddity(text):
    """The server trims spaces, and reads an amount without digits as 0. pipefit refuses both."""
    return text != text.strip() or not re.search("[0-9]", text)


@pytest.mark.parametrize("resource", ["cpu", "memory", "nvidia.com/gpu"])
def test_an_amount_is_accepted_exactly_when_a_pod_accepts_it(store, resource):
    chance = random.Random(resource)
    verdicts = []
    for text in (amount_text(chance) for _ in range(150)):
        accepted = amount_fault(resource, text) is None
        assert accepted == (store({resource: text}) is not None and not is_an_oddity(text)), text
        verdicts.append(accepted)
    assert 20 < sum(verdicts) < 130


def valid_amounts(seed, count):
    chance = random.Random(seed)
    texts = (amount_text(chance) for _ in range(count * 10))
    return [text for text in texts if amount_fault("memory", text) is None][:count]


def test_an_amount_has_the_value_that_the_server_gives_it(store):
    for text in valid_amounts(1, 100):
        stored = store({"memory": text})["limits"]["memory"]
        assert parse_quantity(stored) == parse_quantity(text), (text, stored)


def test_amounts_are_ordered_as_the_server_orders_them(store):
    amounts = valid_amounts(2, 200)
    for request, limit in zip(amounts[::2], amounts[1::2], strict=True):
        fits = store({"memory": limit}, {"memory": request}) is not None
        assert fits == (parse_quantity(request) <= parse_quantity(limit)), (request, limit)


@pytest.mark.parametrize("resource", ["cpu", "memory"])
def test_a_computed_amount_is_spelled_without_loss(resource):
    for text in valid_amounts(3, 500):
        assert parse_quantity(format_quantity(parse_quantity(text), resource)) == parse_quantity(text)


@pytest.mark.parametrize("text", ["1e999999999", "9" * 100_000, "8Ei", "1e19"], ids=lambda text: text[:12])
def test_a_vast_amount_is_refused_briefly(text):
    with pytest.raises(QuantityError) as refused:
        parse_quantity(text)
    assert len(str(refused.value)) < 200
