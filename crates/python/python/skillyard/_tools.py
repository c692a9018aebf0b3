"""The MCP server's tools as plain functions."""

from __future__ import annotations

import inspect
import json
from typing import Any, Protocol, cast

from . import _native

_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


class Tool(Protocol):
    """A function with a name, a docstring and a typed signature, and the same as a JSON schema.

    It answers with text for the model, of at most 50,000 characters. A failure is text too.
    """

    __name__: str
    description: str
    parameters: dict[str, Any]

    def __call__(self, *args: Any, **kwargs: Any) -> str: ...


def tools_of(view: _native.View) -> list[Tool]:
    return [_function(view, listing) for listing in json.loads(view.tools())]


def _function(view: _native.View, listing: dict[str, Any]) -> Tool:
    name, schema = listing["name"], listing["inputSchema"]
    # Frameworks built on pydantic keep the name `args` for themselves, and drop its value.
    if "args" in schema.get("properties", ()):
        schema["properties"]["argv"] = schema["properties"].pop("args")
    fields, required = schema.setdefault("properties", {}), schema.get("required", [])
    order = [*required, *(field for field in fields if field not in required)]

    def tool(*args: Any, **kwargs: Any) -> str:
        if len(args) > len(order):
            raise TypeError(f"{name}() takes at most {len(order)} arguments")
        given = {**dict(zip(order, args, strict=False)), **kwargs}
        if "argv" in given:
            given["args"] = given.pop("argv")
        # Frameworks pass None for what the model left out.
        return view.answer(
            name, json.dumps({key: it for key, it in given.items() if it is not None})
        )

    types = {
        it: _type(fields[it]) if it in required else _type(fields[it]) | None
        for it in order
    }
    parameters = [
        inspect.Parameter(
            field,
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=inspect.Parameter.empty if field in required else None,
            annotation=types[field],
        )
        for field in order
    ]
    notes = "".join(f"\n    {it}: {fields[it].get('description', it)}" for it in order)
    tool.__name__ = tool.__qualname__ = name
    tool.__doc__ = listing["description"] + (notes and f"\n\nArgs:{notes}")
    tool.__annotations__ = {**types, "return": str}
    signature = inspect.Signature(parameters, return_annotation=str)
    vars(tool).update(
        __signature__=signature, description=listing["description"], parameters=schema
    )
    return cast(Tool, tool)


def _type(field: dict[str, Any]) -> Any:
    # An optional field's type is a list, with "null" last.
    kind = field["type"] if isinstance(field["type"], str) else field["type"][0]
    return {**_TYPES, "array": list[str], "object": dict[str, str]}[kind]
