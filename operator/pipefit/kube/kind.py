"""A kind of object, and the addresses of its objects."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from pipefit.api.model import Json


@dataclass(frozen=True)
class Kind:
    name: str
    group: str = ""
    version: str = "v1"
    namespaced: bool = True

    @property
    def plural(self) -> str:
        return re.sub(r"(?<![aeiou])y$|(?<=s)$", lambda end: "ie" if end[0] else "e", self.name.lower()) + "s"

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".lstrip("/")

    def owner_reference(self, owner: Json) -> Json:
        """To the object with this metadata, as the controller of what it has made."""
        identity = {"name": owner["name"], "uid": owner["uid"]}
        return {"apiVersion": self.api_version, "kind": self.name, **identity, "controller": True}

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = f"/apis/{self.group}/{self.version}" if self.group else f"/api/{self.version}"
        scope = f"/namespaces/{_segment(namespace)}" if namespace and self.namespaced else ""
        return f"{root}{scope}/{self.plural}{'' if name is None else '/' + _segment(name)}"


def _segment(name: str) -> str:
    """Names come from users' pipelines too, and must never reach another path."""
    return quote(name, safe="") if name.strip(".") else "%20"
