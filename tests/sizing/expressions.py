"""Expressions and their values. tests/e2e/sizing/test_hard_pods.py has Argo confirm them."""

VARIABLES = {
    "inputs.parameters.n": "3",
    "inputs.parameters.gpu-count": "0",
    "inputs.parameters.config": '{"train": {"memory": "2Gi", "cpu": 4} }',
}
EXPRESSIONS = {
    "inputs.parameters.n": "3",
    "(sprig.int(inputs.parameters.n) + 1) * 2": "8",
    "asInt(inputs.parameters.n) / 2": "1.5",
    "asFloat(inputs.parameters.n) * 2": "6",
    "10 - 2 - 3 + 2 * 4": "13",
    "2 ** 3 ** 2": "512",
    "-2 ** 2": "-4",
    "int(7 / 2)": "3",
    "string(asInt(inputs.parameters.n) * 512) + 'Mi'": "1536Mi",
    "inputs.parameters['gpu-count'] != '0' ? 'a' : 'b'": "b",
    'inputs["parameters"]["n"] == "3" && !(1 > 2) ? 1 : 2': "1",
    "false or not false and 1 <= 1": "true",
    "1 > 2 ? 'a' : 2 > 1 ? 'b' : 'c'": "b",
    "['1Gi', '2Gi', '4Gi'][min(asInt(inputs.parameters.n), 2)]": "4Gi",
    "max(1, 2.5)": "2.5",
    "sprig.mul(inputs.parameters.n, 4)": "12",
    "sprig.add(1, '2', 3)": "6",
    "sprig.max(sprig.sub(inputs.parameters.n, 5), sprig.atoi('1'))": "1",
    "jsonpath(inputs.parameters.config, '$.train.memory')": "2Gi",
    "fromJSON(inputs.parameters.config).train.cpu": "4",
    "'main: OOMKilled (exit code 137)' startsWith 'main: OOMKilled'": "true",
    "inputs.parameters.config contains 'cpu'": "true",
}
