"""The few messages of ML Metadata's gRPC API that pipefit reads, with only the fields that it reads.

The `ml-metadata` package pins a protobuf that `kfp` cannot live with, and brings a whole database engine.
Protobuf skips unknown fields, so names and numbers that agree with the server's are all it takes.
"""

from typing import Any

from google.protobuf import descriptor_pool, message_factory, struct_pb2
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto

_SCALARS = {
    "int": Field.TYPE_INT64,
    "double": Field.TYPE_DOUBLE,
    "string": Field.TYPE_STRING,
    "bool": Field.TYPE_BOOL,
}
# Each field's number and type. `[]` marks a list; on the wire, a map is a list of keys and values.
_MESSAGES = {
    "Value": {
        "int_value": (1, "int"),
        "double_value": (2, "double"),
        "string_value": (3, "string"),
        "struct_value": (4, ".google.protobuf.Struct"),
        "bool_value": (6, "bool"),
    },
    "Property": {"key": (1, "string"), "value": (2, "Value")},
    "Context": {"id": (1, "int")},
    "Execution": {"id": (1, "int"), "custom_properties": (5, "[]Property")},
    "Artifact": {
        "id": (1, "int"),
        "type_id": (2, "int"),
        "uri": (3, "string"),
        "custom_properties": (5, "[]Property"),
    },
    "ArtifactType": {"id": (1, "int"), "name": (2, "string")},
    "PathStep": {"key": (2, "string")},
    "Path": {"steps": (1, "[]PathStep")},
    "Event": {"artifact_id": (1, "int"), "execution_id": (2, "int"), "path": (3, "Path"), "type": (4, "int")},
    "ListOptions": {"max_result_size": (1, "int"), "next_page_token": (3, "string")},
    "GetContextByTypeAndNameRequest": {"type_name": (1, "string"), "context_name": (2, "string")},
    "GetContextByTypeAndNameResponse": {"context": (1, "Context")},
    "GetExecutionsByContextRequest": {"context_id": (1, "int"), "options": (2, "ListOptions")},
    "GetExecutionsByContextResponse": {"executions": (1, "[]Execution"), "next_page_token": (2, "string")},
    "GetEventsByExecutionIDsRequest": {"execution_ids": (1, "[]int")},
    "GetEventsByExecutionIDsResponse": {"events": (1, "[]Event")},
    "GetArtifactsByIDRequest": {"artifact_ids": (1, "[]int")},
    "GetArtifactsByIDResponse": {"artifacts": (1, "[]Artifact")},
    "GetArtifactTypesRequest": {},
    "GetArtifactTypesResponse": {"artifact_types": (1, "[]ArtifactType")},
}


def _build() -> dict[str, Any]:
    # A pool of its own, so that no name clashes with those of another package.
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(struct_pb2.DESCRIPTOR.serialized_pb)
    file = FileDescriptorProto(name="metadata.proto", dependency=[struct_pb2.DESCRIPTOR.name])
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            label = Field.LABEL_REPEATED if kind.startswith("[]") else Field.LABEL_OPTIONAL
            field = message.field.add(name=field_name, number=number, label=label)
            kind = kind.removeprefix("[]")
            field.type = _SCALARS.get(kind, Field.TYPE_MESSAGE)
            if kind not in _SCALARS:
                field.type_name = kind
    pool.AddSerializedFile(file.SerializeToString())
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in _MESSAGES}


MESSAGES = _build()
