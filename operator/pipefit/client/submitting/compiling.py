"""Python pipelines compiled to KFP's IR.

Compiling runs the pipeline's code, so it happens on the user's machine and never in the operator. `kfp` is an
optional extra and slow to import, so it is imported only here, and only when something is compiled.
"""

import contextlib
import importlib.util
import re
import sys
import tempfile
import traceback
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from pipefit.api.problems import Problem, Refusal, quote, suggest
from pipefit.api.reasons import Reason

# Not "__main__": the file's own block that compiles or submits it must not run.
_MODULE_NAME = "__pipefit_pipeline__"


def compile_function(func: object) -> bytes:
    """The IR of a function decorated with `@dsl.pipeline`, or of one component. Raises Refusal."""
    dsl, compiler = _import_kfp()
    name = getattr(func, "name", None) or getattr(func, "__name__", type(func).__name__)
    if not isinstance(func, dsl.base_component.BaseComponent):
        raise _refusal(f"{quote(name)} is not a pipeline; decorate it with @kfp.dsl.pipeline")
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "pipeline.yaml")
        try:
            compiler.Compiler().compile(func, str(package))
        except Exception as error:
            raise _refusal(f"kfp cannot compile {quote(name)}: {_describe(error)}") from error
        return package.read_bytes()


def split_function(path: str | Path) -> tuple[Path, str | None]:
    """`pipeline.py:train` gives the file and `train`. Any other colon is part of the file's name."""
    found = re.fullmatch(r"(.*\.py):([\w-]+)", str(path))
    return (Path(found[1]), found[2]) if found else (Path(path), None)


def is_python(path: str | Path) -> bool:
    return split_function(path)[0].name.endswith(".py")


def compile_file(path: str | Path) -> bytes:
    """The IR of a Python file's outermost pipeline, or of the one named after a colon. Raises Refusal."""
    source, function = split_function(path)
    if not source.is_file():
        raise _refusal(f"{source} is not a file")
    dsl, _ = _import_kfp()
    with _running(source) as module:
        return compile_function(_choose(module, dsl, source, function))


def _import_kfp() -> tuple[Any, Any]:
    way_out = (
        "install it with `pip install 'pipefit[kfp]'`, or compile the pipeline yourself and give its YAML"
    )
    try:
        import kfp
        from kfp import compiler, dsl
    except ImportError as error:
        raise _refusal(f"compiling a Python pipeline needs kfp 2: {way_out}") from error
    if not hasattr(dsl, "graph_component"):
        raise _refusal(f"compiling a Python pipeline needs kfp 2, not {kfp.__version__}: {way_out}")
    return dsl, compiler


@contextlib.contextmanager
def _running(source: Path) -> Iterator[ModuleType]:
    """Runs the file as `python FILE` would, except that what it prints goes to stderr, clear of manifests."""
    loader = SourceFileLoader(_MODULE_NAME, str(source.resolve()))
    spec = importlib.util.spec_from_loader(_MODULE_NAME, loader)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    search_path, arguments = list(sys.path), sys.argv
    sys.path.insert(0, str(source.resolve().parent))
    sys.argv, sys.modules[_MODULE_NAME] = [str(source)], module
    try:
        with contextlib.redirect_stdout(sys.stderr):
            try:
                # From source: cached bytecode would hide an edit made within the same second.
                exec(loader.source_to_code(source.read_bytes(), loader.path), vars(module))
            except (Exception, SystemExit) as error:
                raise _refusal(f"{source}{_line(error, loader.path)}: {_describe(error)}") from error
            yield module
    finally:
        sys.path[:], sys.argv = search_path, arguments
        sys.modules.pop(_MODULE_NAME, None)


def _choose(module: ModuleType, dsl: Any, source: Path, function: str | None) -> object:
    found = {k: v for k, v in vars(module).items() if isinstance(v, dsl.base_component.BaseComponent)}
    if function is not None:
        if function not in found:
            raise _refusal(f"{source} has no pipeline {quote(function)}; {suggest(function, found)}")
        return found[function]
    pipelines = {k: v for k, v in found.items() if isinstance(v, dsl.graph_component.GraphComponent)}
    own = {k: v for k, v in pipelines.items() if v.pipeline_func.__module__ == _MODULE_NAME}
    candidates = own or pipelines or found
    outermost = {
        name: candidate
        for name, candidate in candidates.items()
        if not any(_uses(other, candidate) for other in candidates.values() if other is not candidate)
    }
    if not candidates:
        raise _refusal(f"{source} defines no pipeline; decorate a function with @kfp.dsl.pipeline")
    if len({id(candidate) for candidate in outermost.values()}) != 1:
        names = sorted(outermost or candidates)
        raise _refusal(
            f"{source} defines several pipelines ({', '.join(names)}); name one, as in {source}:{names[0]}"
        )
    return next(iter(outermost.values()))


def _uses(outer: Any, inner: Any) -> bool:
    components = outer.pipeline_spec.components
    name = f"comp-{inner.pipeline_spec.pipeline_info.name}"
    return name in components and bool(components[name].HasField("dag"))


def _line(error: BaseException, file: str) -> str:
    """The last line of the user's file that was running, which is where to look."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    if isinstance(error, SyntaxError) and error.filename == file:
        lines.append(error.lineno)
    return f":{lines[-1]}" if lines else ""


def _describe(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {' '.join(text.split())}".removesuffix(": ")


def _refusal(message: str) -> Refusal:
    return Refusal(Problem(Reason.INVALID_PIPELINE, message))
