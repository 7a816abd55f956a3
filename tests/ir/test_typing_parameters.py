import pytest

from tests.ir.sized_ir import one_step, refused, sample, sized


def taking(parameter_type, **more):
    return one_step(declared={"value": {"parameterType": parameter_type, **more}})


@pytest.mark.parametrize(
    ("parameter_type", "given", "expected"),
    [
        ("STRING", 10, "10"),
        ("STRING", "007", "007"),
        ("STRING", {"a": [1]}, '{"a":[1]}'),
        ("NUMBER_INTEGER", "10", 10),
        ("NUMBER_INTEGER", 10.0, 10),
        ("NUMBER_INTEGER", "0", 0),
        ("NUMBER_DOUBLE", "1e-3", 0.001),
        ("BOOLEAN", "False", False),
        ("LIST", '["a", 1]', ["a", 1]),
        ("LIST", [], []),
        ("STRUCT", '{"a": null}', {"a": None}),
    ],
)
def test_a_value_gets_the_declared_type(parameter_type, given, expected):
    value = sized(taking(parameter_type), parameters={"value": given}).parameters["value"]
    assert (type(value), value) == (type(expected), expected)


@pytest.mark.parametrize(
    ("parameter_type", "given"),
    [
        ("NUMBER_INTEGER", 1.5),
        ("NUMBER_INTEGER", True),
        ("NUMBER_INTEGER", 2**53 + 1),
        ("NUMBER_DOUBLE", "nan"),
        ("BOOLEAN", "yes"),
        ("LIST", "a,b"),
        ("STRUCT", [1]),
    ],
)
def test_a_value_that_would_lose_something_is_refused(parameter_type, given):
    (problem,) = refused(taking(parameter_type), parameters={"value": given}).problems
    assert (problem.reason, problem.field) == ("InvalidParameter", ("spec", "parameters", "value"))
    assert parameter_type in problem.message


def test_only_a_listed_literal_will_do():
    ir = taking("STRING", literals=["small", "large"])
    assert 'did you mean "large"?' in str(refused(ir, parameters={"value": "larg"}))


def test_unknown_and_missing_names_are_both_reported():
    unknown, missing = refused(taking("STRING"), parameters={"valeu": "x"}).problems
    assert (unknown.reason, missing.reason) == ("UnknownParameter", "MissingParameter")
    assert 'did you mean "value"?' in unknown.message


@pytest.mark.parametrize("memory", ["32GB", "32", "", "{{$.inputs.parameters['pipelinechannel--cpu']}}"])
def test_a_parameter_that_makes_no_quantity_is_blamed(memory):
    (problem,) = refused(sample("kfp2-parameters"), parameters={"mem": memory}).problems
    assert problem.field == ("spec", "parameters", "mem")
