"""Sizing a sweep once.

The runs of a sweep differ only in parameters, and most of those, such as a learning rate, go into the
Workflow's arguments and nowhere else. A run that differs from the last of its kind only in such parameters
gets that one's Workflow with its own arguments.
"""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import replace

import orjson
from cachetools import LRUCache

from pipefit.api.references import References
from pipefit.api.spec import SizedRunSpec
from pipefit.documents.limits import stored_size
from pipefit.pipelines.render import render
from pipefit.pipelines.rendered import Rendered
from pipefit.sizing.parameters import argument_texts
from pipefit.sizing.plan import Unfit

_MAX_STEPS = 500
# For the Workflow, and again for the arguments. Together they stay below every limit on a Workflow's size.
_MAX_BYTES = 2**17
# The parameters that decided something, the Workflow, and the rest of the result.
_entries: LRUCache[bytes, tuple[dict[str, str], bytes, Rendered]] = LRUCache(32)
_lock = threading.Lock()


def render_cached(
    spec: SizedRunSpec,
    references: References,
    default_limits: Mapping[str, str],
    unfit: Unfit | None = None,
) -> Rendered:
    given = argument_texts(spec.parameters)
    if unfit or not given or sum(map(len, given.values())) > _MAX_BYTES // 8:
        return render(spec, references, default_limits, unfit)
    inputs = [spec.model_dump(exclude={"parameters"}), sorted(given), default_limits, references]
    key = hashlib.sha256(ascii(inputs).encode()).digest()
    with _lock:
        entry = _entries.get(key)
    if entry and entry[0].items() <= given.items():
        workflow = orjson.loads(entry[1])
        for argument in workflow["spec"]["arguments"]["parameters"]:
            if argument.get("name") in given:
                argument["value"] = given[argument["name"]]
        return replace(entry[2], documents=[workflow])
    rendered = render(spec, references, default_limits)
    is_worth_keeping = rendered.inert_parameters and len(rendered.steps) <= _MAX_STEPS
    if is_worth_keeping and stored_size(text := orjson.dumps(rendered.documents[0])) <= _MAX_BYTES:
        deciding = {name: value for name, value in given.items() if name not in rendered.inert_parameters}
        with _lock:
            _entries[key] = deciding, text, replace(rendered, documents=[])
    return rendered
