"""The classes of the results, made from the library's JSON Schemas so that the two cannot differ."""

from __future__ import annotations

import copy
import json
import keyword
from typing import TYPE_CHECKING, Any, Literal

from . import _native

if TYPE_CHECKING:
    from typing_extensions import Self

Schema = dict[str, Any]


class Record:
    """A part of a result. Its attributes are its fields in the command's JSON, and cannot be changed."""

    _fields: dict[str, Schema]
    _json: dict[str, Any]

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Reads what `to_dict` or the command has written."""
        record = cls.__new__(cls)
        attributes = {attribute_name(name): _field(fields, name, schema) for name, schema in cls._fields.items()}
        vars(record).update(attributes, _json=fields)
        return record

    def to_dict(self) -> dict[str, Any]:
        """As plain dictionaries and lists: what `--format json` prints."""
        return copy.deepcopy(self._json)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields is other._fields and self._json == other._json

    def __repr__(self) -> str:
        def brief(value: object) -> str:
            return "..." if value and isinstance(value, list | dict) else repr(value)

        fields = (f"{attribute_name(name)}={brief(value)}" for name, value in self._json.items())
        return f"{type(self).__name__}({', '.join(fields)})"


def attribute_name(field: str) -> str:
    return f"{field}_" if keyword.iskeyword(field) else field


def words_of(schema: Schema) -> list[str]:
    """The values of an enumeration. Empty for anything else."""
    variants = schema.get("oneOf", [schema])
    return [
        word for variant in variants for word in ([variant["const"]] if "const" in variant else variant.get("enum", []))
    ]


def fields_of(schema: Schema) -> dict[str, Schema]:
    """An object that has several variants has the fields of all."""
    return {
        name: field
        for variant in schema.get("oneOf", [schema])
        for name, field in variant.get("properties", {}).items()
    }


def referenced_name(schema: Schema) -> str:
    return str(schema["$ref"]).rpartition("/")[2]


def _field(fields: dict[str, Any], name: str, schema: Schema) -> object:
    # JSON leaves out some empty lists, and some fields that have no value.
    return _convert(fields.get(name, [] if schema.get("type") == "array" else None), schema)


def _convert(value: Any, schema: Schema) -> object:
    if not isinstance(value, list | dict):
        return value
    if "anyOf" in schema:
        return _convert(value, schema["anyOf"][0])
    if "$ref" in schema:
        return TYPES[referenced_name(schema)].from_dict(value)
    if isinstance(value, list):
        return [_convert(item, schema["items"]) for item in value]
    return {key: _convert(item, schema["additionalProperties"]) for key, item in value.items()}


def _define(name: str, schema: Schema) -> Any:
    if words := words_of(schema):
        return Literal[tuple(words)]
    namespace = {"_fields": fields_of(schema), "__doc__": schema.get("description"), "__module__": "schedlab.results"}
    return type(name, (Record,), namespace)


SCHEMAS: dict[str, Schema] = json.loads(_native.result_schemas())
TYPES: dict[str, Any] = {name: _define(name, schema) for name, schema in SCHEMAS.items()}
