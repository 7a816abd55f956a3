import sys

import pytest
import yaml

from pipefit.api.problems import Refusal
from pipefit.client.submitting.compiling import compile_file, compile_function

COMPONENT = """
from kfp import dsl

@dsl.component(base_image="python:3.11")
def train(epochs: int) -> int:
    return epochs
"""
INNER = """
@dsl.pipeline
def inner_part(epochs: int = 1):
    train(epochs=epochs)
"""
OUTER = """
@dsl.pipeline(name="whole")
def outer():
    inner_part(epochs=2)
"""
OTHER = """
@dsl.pipeline
def other():
    train(epochs=3)
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="pipeline.py"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def pipeline_name(package):
    return next(yaml.safe_load_all(package))["pipelineInfo"]["name"]


@pytest.mark.parametrize(
    ("text", "suffix", "name"),
    [
        (COMPONENT, "", "train"),
        (COMPONENT + INNER, "", "inner-part"),
        (COMPONENT + INNER + "alias = inner_part", "", "inner-part"),
        (COMPONENT + INNER + OUTER, "", "whole"),
        (COMPONENT + INNER + OUTER + OTHER, ":inner_part", "inner-part"),
    ],
)
def test_the_outermost_pipeline_is_compiled_unless_one_is_named(write, text, suffix, name):
    assert pipeline_name(compile_file(f"{write(text)}{suffix}")) == name


def test_the_file_imports_its_neighbours_and_leaves_stdout_and_the_interpreter_alone(write, capsys):
    write(COMPONENT + INNER, "neighbouring_parts.py")
    text = "from neighbouring_parts import *\nprint('hello')\n" + OTHER + "if __name__ == '__main__': 1 / 0"
    before = list(sys.path), list(sys.argv)
    assert pipeline_name(compile_file(write(text))) == "other"
    assert capsys.readouterr() == ("", "hello\n")
    assert (sys.path, sys.argv) == before


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        ("x = 1", "", "defines no pipeline; decorate"),
        ("x = 1\ndef (", "", "pipeline.py:2: SyntaxError: invalid syntax"),
        ("\n\nimport absent_module", "", "pipeline.py:3: ModuleNotFoundError: No module named"),
        ("raise SystemExit(3)", "", "pipeline.py:1: SystemExit: 3"),
        (COMPONENT + OTHER.replace("3", "'x'"), "", "pipeline.py:10: InconsistentTypeException"),
        (COMPONENT + INNER + OTHER, "", r"several pipelines \(inner_part, other\); name one"),
        (COMPONENT + OTHER, ":othr", 'no pipeline "othr"; did you mean "other"'),
        ("", ".missing", "is not a file"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_the_fix(write, text, suffix, message):
    with pytest.raises(Refusal, match=message):
        compile_file(f"{write(text)}{suffix}")


def test_a_plain_function_is_refused():
    with pytest.raises(Refusal, match='"pipeline_name" is not a pipeline; decorate it'):
        compile_function(pipeline_name)


def test_without_kfp_the_error_names_the_extra(monkeypatch, write):
    monkeypatch.setitem(sys.modules, "kfp", None)
    with pytest.raises(Refusal, match=r"pip install 'pipefit\[kfp\]'"):
        compile_file(write(COMPONENT))
