"""Rendering a run against a cluster, for the operator and the client alike.

Only rendering finds out which templates a pipeline refers to. So the caller fetches what is `wanted`, in its
own way, and renders, until nothing more is wanted.
"""

import hashlib
from collections.abc import Mapping
from functools import partial

import orjson

from pipefit.api.definition import short_digest
from pipefit.api.model import Json
from pipefit.api.problems import Refusal
from pipefit.api.references import Reference, References, Unfetched
from pipefit.api.spec import SizedRunSpec
from pipefit.documents.limits import Unreadable
from pipefit.documents.package import package_files
from pipefit.pipelines.render import render
from pipefit.pipelines.rendered import Rendered
from pipefit.pipelines.sources import package_of, reference_of
from pipefit.sizing.fit.verdict import Verdict
from pipefit.sizing.plan import Unfit
from pipefit.sources.cache import render_cached

_QUICKLY_UNPACKED = 2**18


class Resolver:
    def __init__(
        self,
        spec: SizedRunSpec,
        known: Mapping[Reference, Json | None] | None = None,
        *,
        is_template: bool = False,
    ) -> None:
        self._spec = spec
        self._render = partial(render, is_template=True) if is_template else render_cached
        self._unfit: Unfit = {}
        self.objects = dict(known or {})
        self.profiles = spec.profiles
        named = [*(Reference("SizeProfile", name) for name in self.profiles), reference_of(spec.pipeline)]
        # To be put into `objects` before the next render, with None for one that is absent.
        self.wanted = [reference for reference in named if reference and reference not in self.objects]

    def render(self, default_limits: Mapping[str, str]) -> Rendered | None:
        """None where more is wanted. Raises Refusal."""
        try:
            return self._render(
                self._spec, References(self.objects, complete=False), default_limits, self._unfit
            )
        except Unfetched as unfetched:
            self.wanted = [unfetched.reference]
            return None

    def drop_unfit(self, verdict: Verdict) -> bool:
        """Whether to render again, without the automatic sizes and alternatives that cannot fit."""
        before, self.wanted = self._unfit, []
        self._unfit = {**dict.fromkeys(verdict.unfit_automatic), **before, **verdict.left_out}
        return self._unfit != before

    def length(self) -> int:
        """Roughly how many bytes of pipeline there are to size, so far. It takes no time itself."""
        try:
            files = package_files(self._package(), _QUICKLY_UNPACKED)
        except Unreadable:
            return max(_QUICKLY_UNPACKED, 8 * len(self._package()))
        except Refusal:
            return 0
        return sum(len(text) for _, text in files) + len(self._templates())

    def digest(self) -> str:
        """For a pipeline that refers to no template, it is what sha256sum prints for its file."""
        return f"sha256:{hashlib.sha256(self._package() + self._templates()).hexdigest()}"

    def inputs_digest(self) -> str:
        """Of all that it has rendered from, but the history."""
        profiles = [
            (self.objects[Reference("SizeProfile", name)] or {}).get("spec") for name in self.profiles
        ]
        return short_digest([self._spec.manifest(), self.digest(), profiles])

    def _package(self) -> bytes:
        package = package_of(self._spec.pipeline, References(self.objects))
        return package.encode(errors="surrogatepass") if isinstance(package, str) else package

    def _templates(self) -> bytes:
        read = sorted(reference for reference in self.objects if reference.kind.endswith("WorkflowTemplate"))
        specs = ((self.objects[reference] or {}).get("spec") for reference in read)
        return b"".join(orjson.dumps(spec, option=orjson.OPT_SORT_KEYS) for spec in specs)
