"""A page for each kind, from the schema that `kubectl explain` shows."""

from collections.abc import Iterator

from pipefit.api.manifests.crd import definitions
from pipefit.api.model import Json
from pipefit.api.names import API_VERSION
from pipefit.cli.reference.markdown import plain, table

# What several fields share is listed once, where it first occurs. By its own fields: that page and path.
_Listed = dict[str, tuple[str, str]]

_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "true or false"}
_FEWEST_SHARED = 4


def field_pages() -> dict[str, str]:
    """By file name."""
    listed: _Listed = {}
    return {f"{crd['spec']['names']['singular']}.md": _page(crd["spec"], listed) for crd in definitions()}


def _page(crd: Json, listed: _Listed) -> str:
    names, schema = crd["names"], crd["versions"][0]["schema"]["openAPIV3Schema"]
    scope = "It belongs to a namespace" if crd["scope"] == "Namespaced" else "It belongs to the whole cluster"
    text = (
        f"# {names['kind']}\n\n{schema['description']}\n\n"
        f"Its `apiVersion` is `{API_VERSION}`. {scope}, and its short name is `{names['shortNames'][0]}`.\n"
        "In a path, `*` stands for any key and `[]` for any entry of a list.\n"
    )
    for part in ("spec", "status"):
        if found := schema["properties"].get(part):
            rows = _rows(found, part, names["kind"], listed)
            text += f"\n## {part}\n\n{found['description']}\n\n{table(('Field', 'Type', 'Meaning'), rows)}"
    return text


def _rows(schema: Json, path: str, kind: str, listed: _Listed) -> Iterator[tuple[str, str, str]]:
    listed.setdefault(repr(schema["properties"]), (kind, path))
    for name, field in schema["properties"].items():
        inner, inner_path = _innermost(field, f"{path}.{name}")
        fields = inner.get("properties", {})
        meaning = plain(field["description"]) + " Required." * (
            name in schema.get("required", ()) and path.startswith("spec")
        )
        if is_shared := len(fields) >= _FEWEST_SHARED and repr(fields) in listed:
            page, first = listed[repr(fields)]
            subject = "It" if inner is field else "Each entry"
            meaning += f" {subject} has the fields of `{first}`"
            meaning += "." if page == kind else f" in a [{page}]({page.lower()}.md)."
        yield f"`{path.partition('.')[2]}{'.' * ('.' in path)}{name}`", _type(field), meaning
        if fields and not is_shared:
            yield from _rows(inner, inner_path, kind, listed)


def _innermost(field: Json, path: str) -> tuple[Json, str]:
    if "items" in field:
        return _innermost(field["items"], f"{path}[]")
    if "additionalProperties" in field:
        return _innermost(field["additionalProperties"], f"{path}.*")
    return field, path


def _type(field: Json) -> str:
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"] if value)
    if field.get("format") == "date-time":
        return "time"
    if field.get("type") in ("array", "object"):
        most = field.get("maxItems") or field.get("maxProperties")
        noun = "list" if "items" in field else "map" if "additionalProperties" in field else "object"
        return noun + f" of up to {most}" * bool(most)
    name = _TYPES.get(field.get("type", ""), "value")
    if "minimum" in field:
        name += f" {'above' if field.get('exclusiveMinimum') else 'from'} {field['minimum']:g}"
    # A larger bound is only that of the number's type.
    return name + (f" to {field['maximum']:,g}" if field.get("maximum", 1e9) < 1e9 else "")
