"""The objects in the files that a command was given, standing in for a cluster."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from pipefit.api.model import Json
from pipefit.api.names import STARTER_KINDS
from pipefit.api.problems import FieldPath, Problem
from pipefit.api.references import Reference, References
from pipefit.cli.manifests.files import STDIN, expand_folders, read_file
from pipefit.documents.encoding import decode_text
from pipefit.documents.limits import Budget, Unreadable
from pipefit.documents.package import package_files, read_objects
from pipefit.documents.yaml_tree import Document, Place
from pipefit.pipelines.argo.read.kinds import kind_fault, with_kind
from pipefit.pipelines.json_paths import value_at
from pipefit.pipelines.kubeflow.package import is_ir

_CLUSTER_SCOPED = ("ClusterWorkflowTemplate", "SizeProfile")
_SUGGESTED = 30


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
        return value_at(self.body, *path)

    def text_at(self, *path: str) -> str:
        return value if isinstance(value := self.at(*path), str) else ""

    def finding(self, path: FieldPath, message: str, *, is_error: bool = True) -> Finding:
        return Finding(self.file, self.place(path).line, message, is_error)

    def report(self, problem: Problem) -> Finding:
        problem = self.located(problem)
        return Finding(self.file, self.document.place(problem.field).line, str(problem))

    def place(self, path: FieldPath) -> Place:
        return self.document.place(path)

    def located(self, problem: Problem) -> Problem:
        """With its field as it is written in the file."""
        return problem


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
    # One for each file that could not be read, and each object whose kind is misspelt.
    faults: list[Finding] = field(default_factory=list)

    def nearest(self, kind: str, name: str, run: Manifest) -> Manifest | None:
        """Of objects with one name, the nearest counts: by file, then folder, then namespace."""
        places = (run.file, run.folder, None)
        found = (self._index.get((kind, name, p, n)) for p in places for n in _namespaces(kind, run))
        return next((manifests[-1] for manifests in found if manifests), None)

    def of_kind(self, kind: str, run: Manifest) -> Iterator[list[Manifest]]:
        """Those that the run may see, in a few lists that are sorted by name."""
        scopes = _namespaces(kind, run)
        return (
            self._index.get((kind, None, None, scope), []) for scope in ([None] if None in scopes else scopes)
        )

    def packages_beside(self, run: Manifest) -> list[Package]:
        return self._packages_by_folder.get(run.folder, [])

    @cached_property
    def _index(self) -> dict[tuple[str | None, ...], list[Manifest]]:
        """By kind, name, file or folder, and namespace. None stands for any."""
        index: dict[tuple[str | None, ...], list[Manifest]] = defaultdict(list)
        for one in sorted(self.manifests, key=attrgetter("name")):
            for name, place in ((None, None), *((one.name, p) for p in (one.file, one.folder, None))):
                for namespace in (one.namespace, None):
                    index[one.kind, name, place, namespace].append(one)
        return dict(index)

    @cached_property
    def _packages_by_folder(self) -> dict[str, list[Package]]:
        folders = defaultdict(list)
        for package in self.packages:
            folders[package.manifests[0].folder].append(package)
        return dict(folders)


def _namespaces(kind: str, run: Manifest) -> tuple[str | None, ...]:
    """An object with no namespace could be applied to any."""
    return (run.namespace, "" if run.namespace and kind not in _CLUSTER_SCOPED else None)


@dataclass(frozen=True, kw_only=True)
class BundleReferences(References):
    """What one run sees of a bundle. It is filled as rendering asks, so a large bundle costs no more."""

    objects: dict[Reference, Json | None] = field(default_factory=dict)
    bundle: Bundle
    run: Manifest
    used: dict[Reference, Manifest] = field(default_factory=dict)

    def get(self, reference: Reference) -> Json | None:
        if reference not in self.objects:
            if found := self.bundle.nearest(reference.kind, reference.name, self.run):
                self.used[reference] = found
            self.objects[reference] = found.body if found else None
        return self.objects[reference]

    def names(self, absent: Reference) -> list[str]:
        """Of many, those that are next to it in the alphabet."""
        names: set[str] = set()
        for manifests in self.bundle.of_kind(absent.kind, self.run):
            middle = bisect(manifests, absent.name, key=attrgetter("name"))
            start = max(min(middle - _SUGGESTED // 2, len(manifests) - _SUGGESTED), 0)
            names.update(one.name for one in manifests[start : start + _SUGGESTED])
        return sorted(names)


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
            bundle.faults += [m.finding(("kind",), fault) for m in manifests if (fault := kind_fault(m.body))]
            if _is_package(manifests):
                bundle.packages.append(Package(file, whole, manifests))
        except Unreadable as fault:
            bundle.faults.append(Finding(shown, fault.line, fault.cause))
        except OSError as error:
            bundle.faults.append(Finding(file, None, error.strerror or str(error)))
    return bundle


def _is_package(manifests: list[Manifest]) -> bool:
    has_workflow = any(m.kind == "Workflow" and "argoproj.io" in m.text_at("apiVersion") for m in manifests)
    has_workflow |= any(not m.kind and "kind" in with_kind(m.body) for m in manifests)
    has_run = any(manifest.kind in ("SizedRun", *STARTER_KINDS) for manifest in manifests)
    return not has_run and (has_workflow or is_ir([manifest.body for manifest in manifests]))
