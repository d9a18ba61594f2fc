#!/usr/bin/env python3
"""Prints `schedlab/results.pyi`, from the JSON Schemas of the installed package.

python python/stubs.py > python/schedlab/results.pyi
"""

import json
import re
import textwrap

from schedlab._records import SCHEMAS, Schema, attribute_name, fields_of, referenced_name, words_of

HEADER = """# python/stubs.py writes this file. Do not edit it.

from typing import Literal, TypeAlias

from ._records import Record as Record
"""
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
WIDTH = 120


def annotation(schema: Schema) -> str:
    if "$ref" in schema:
        return referenced_name(schema)
    if "anyOf" in schema:
        return " | ".join(map(annotation, schema["anyOf"]))
    if words := words_of(schema):
        return f"Literal[{', '.join(map(json.dumps, words))}]"
    if isinstance(schema["type"], list):
        return " | ".join(annotation(schema | {"type": kind}) for kind in schema["type"])
    if schema["type"] == "array":
        return f"list[{annotation(schema['items'])}]"
    if schema["type"] == "object":
        return f"dict[str, {annotation(schema['additionalProperties'])}]"
    return SCALARS[schema["type"]]


def field_annotation(schema: Schema, name: str) -> str:
    """Its types in all variants of the object, and None if one of them may lack it."""
    variants = schema.get("oneOf", [schema])
    fields = [variant["properties"][name] for variant in variants if name in variant["properties"]]
    if all("const" in field for field in fields):
        return annotation({"oneOf": fields})
    kinds = [kind for field in fields for kind in annotation(field).split(" | ")]
    if any(name not in variant.get("required", []) for variant in variants) and fields[0].get("type") != "array":
        kinds.append("None")
    return " | ".join(sorted(dict.fromkeys(kinds), key=lambda kind: kind == "None"))


def docstring(schema: Schema, indent: str) -> list[str]:
    """The first paragraph of a description, without the marks of Rust's links."""
    summary = re.sub(r"\[(`[^`]*`)\](\([^)]*\))?", r"\1", schema.get("description", "").partition("\n\n")[0])
    if not summary:
        return []
    return textwrap.wrap(f'"""{summary}"""', WIDTH, initial_indent=indent, subsequent_indent=indent)


def definition(name: str, schema: Schema) -> list[str]:
    if words := words_of(schema):
        lines = [f"{name}: TypeAlias = {annotation(schema)}"]
        if len(lines[0]) > WIDTH:
            lines = [f"{name}: TypeAlias = Literal[", *(f"    {json.dumps(word)}," for word in words), "]"]
        return lines + docstring(schema, "")
    lines = [f"class {name}(Record):", *docstring(schema, "    "), ""]
    for field_name, field in fields_of(schema).items():
        lines.append(f"    {attribute_name(field_name)}: {field_annotation(schema, field_name)}")
        lines.extend(docstring(field, "    "))
    return lines


def stubs() -> str:
    return HEADER + "".join("\n" + "\n".join(definition(name, SCHEMAS[name])) + "\n" for name in sorted(SCHEMAS))


if __name__ == "__main__":
    print(stubs(), end="")
