"""What all of the API's models share."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, WithJsonSchema
from pydantic.alias_generators import to_camel

from pipefit.api.quantity import quantity_text

# A Kubernetes object, or a part of one, as parsed from JSON.
Json = dict[str, Any]

_UNTYPED = WithJsonSchema({"x-kubernetes-preserve-unknown-fields": True})


def mapping(value: object) -> Json:
    """For JSON whose types nobody has checked. A part of the wrong type is for its owner to refuse."""
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def number_as_text(value: object) -> object:
    """A pipeline cannot tell 10 from "10". Stored digests of specs depend on this spelling."""
    return quantity_text(value) if isinstance(value, int | float) else value


# Untyped in the CRD: int-or-string refuses `0.5`, and a pattern's error would hide the policy's message.
ScalarText = Annotated[str, BeforeValidator(number_as_text), _UNTYPED]
AnyJson = Annotated[Any, _UNTYPED]
Timestamp = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]


class Model(BaseModel):
    """Snake case in Python, camel case in manifests. Building is deferred to keep the commands quick."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )

    def manifest(self) -> Json:
        """The fields that differ from their defaults, as they are written in a manifest."""
        return self.model_dump(mode="json", exclude_defaults=True)


class StatusModel(Model):
    """Status may have been written by a newer operator, so unknown fields are no error."""

    model_config = ConfigDict(extra="ignore")

    def replace(self, **changes: object) -> Self:
        """pydantic's own copy would take a misspelt field without a word."""
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"{type(self).__name__} has no field {unknown}")
        return self.model_copy(update=changes)
