"""The objects in the files that a command was given, standing in for a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pipefit.api.model import Json
from pipefit.api.problems import FieldPath
from pipefit.api.references import Reference, ReferenceKind
from pipefit.cli.files import STDIN, expand_folders, read_file
from pipefit.pipelines.kubeflow.package import is_ir
from pipefit.pipelines.packages.documents import package_files, read_objects
from pipefit.pipelines.packages.encoding import decode_text
from pipefit.pipelines.packages.limits import Budget, Unreadable
from pipefit.pipelines.packages.yaml_tree import Document

_CLUSTER_SCOPED = ("ClusterWorkflowTemplate", "SizeProfile")


class Finding(NamedTuple):
    file: str
    line: int | None
    message: str
    is_error: bool = True

    def __str__(self) -> str:
        where = f"{self.file}:{self.line}" if self.line else self.file
        return f"{where}: {'error' if self.is_error else 'warning'}: {self.message}"

    def adding(self, sentence: str) -> "Finding":
        return self._replace(message=f"{self.message}{'' if self.message.endswith('?') else '.'} {sentence}")


@dataclass(frozen=True, eq=False)
class Manifest:
    """A document. Nothing about its shape has been checked."""

    file: str
    document: Document

    @property
    def body(self) -> Json:
        body: Json = self.document.value
        return body

    @cached_property
    def kind(self) -> str:
        return self.text_at("kind")

    @cached_property
    def name(self) -> str:
        return self.text_at("metadata", "name")

    @cached_property
    def namespace(self) -> str:
        return self.text_at("metadata", "namespace")

    @cached_property
    def folder(self) -> str:
        return str(Path(self.file).parent)

    def at(self, *path: str) -> Any:
        node: Any = self.body
        for key in path:
            node = node.get(key) if isinstance(node, dict) else None
        return node

    def text_at(self, *path: str) -> str:
        return value if isinstance(value := self.at(*path), str) else ""

    def may_share_namespace(self, other: "Manifest") -> bool:
        """An object with no namespace could be applied to any."""
        return self.kind in _CLUSTER_SCOPED or len({self.namespace, other.namespace} - {""}) < 2

    def finding(self, path: FieldPath, message: str, *, is_error: bool = True) -> Finding:
        return Finding(self.file, self.document.place(path).line, message, is_error)


@dataclass(frozen=True, eq=False)
class Package:
    """A file that is a compiled pipeline, and not an object that holds one."""

    file: str
    content: bytes
    manifests: list[Manifest]


@dataclass
class Bundle:
    manifests: list[Manifest] = field(default_factory=list)
    packages: list[Package] = field(default_factory=list)
    # One for each file that could not be read.
    faults: list[Finding] = field(default_factory=list)

    def of_kind(self, kind: str) -> list[Manifest]:
        return [manifest for manifest in self.manifests if manifest.kind == kind]

    def visible_from(self, run: Manifest) -> dict[Reference, Manifest]:
        """Of two objects with one name, the nearer counts."""
        kinds: dict[str, ReferenceKind] = {kind: kind for kind in get_args(ReferenceKind)}
        visible = [
            found for found in self.manifests if found.kind in kinds and found.may_share_namespace(run)
        ]
        visible.sort(key=lambda m: (m.file == run.file, m.folder == run.folder, m.namespace == run.namespace))
        return {Reference(kinds[found.kind], found.name): found for found in visible}

    def packages_beside(self, run: Manifest) -> list[Package]:
        return [package for package in self.packages if package.manifests[0].folder == run.folder]


def read_bundle(arguments: Sequence[str]) -> Bundle:
    bundle = Bundle()
    for argument in expand_folders(arguments):
        shown = file = "<stdin>" if argument == STDIN else argument
        try:
            budget, whole, manifests = Budget(), read_file(argument), []
            for member, content in package_files(whole):
                shown = f"{file}({member})" if member else file
                documents = read_objects(decode_text(content), budget, with_places=True)
                manifests += [Manifest(shown, d) for d in documents if isinstance(d.value, dict)]
            if argument == STDIN and not manifests:
                raise Unreadable("it holds no object; check the command before the pipe")
            bundle.manifests += manifests
            if _is_package(manifests):
                bundle.packages.append(Package(file, whole, manifests))
        except Unreadable as fault:
            bundle.faults.append(Finding(shown, fault.line, fault.cause))
        except OSError as error:
            bundle.faults.append(Finding(file, None, error.strerror or str(error)))
    return bundle


def _is_package(manifests: list[Manifest]) -> bool:
    has_workflow = any(m.kind == "Workflow" and "argoproj.io" in m.text_at("apiVersion") for m in manifests)
    has_run = any(manifest.kind == "SizedRun" for manifest in manifests)
    return not has_run and (has_workflow or is_ir([manifest.body for manifest in manifests]))
