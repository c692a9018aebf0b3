"""Plain dicts, lists and strings that print well. A notebook gets a skill's text escaped, never rendered."""

from __future__ import annotations

import json
from collections.abc import Iterable
from html import escape
from typing import Any

_CELL_CHARS = 120
_SHOWN_ROWS = 60
# The first of these that the rows have are a table's columns.
_COLUMNS = [
    "name",
    "id",
    "module",
    "scope",
    "state",
    "number",
    "score",
    "kind",
    "base_url",
    "description",
]


class Record(dict[str, Any]):
    """A result with named fields."""

    def __repr__(self) -> str:
        lines = [f"{key!r}: {_plain(value)!r}" for key, value in self.items()]
        joined = ", ".join(lines)
        return "{" + (joined if len(joined) < 80 else ",\n ".join(lines)) + "}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        rows = (
            _tag("th", key) + _tag("td", _text(value)) for key, value in self.items()
        )
        return _table(rows)


class Records(list[Record]):
    """A list of results, which prints as a table of their main fields."""

    def __repr__(self) -> str:
        if not self:
            return "[]"
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([*lines, *self._rest()])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str | None:
        if not self:
            return None
        head, *body = self._rows()
        rows = ["".join(_tag("th", cell) for cell in head)]
        rows += ["".join(_tag("td", cell) for cell in row) for row in body]
        return _table(rows) + "".join(self._rest())

    def _rows(self) -> list[list[str]]:
        columns = [key for key in _COLUMNS if key in self[0]]
        columns = columns if len(columns) > 1 else list(self[0])
        shown = self[:_SHOWN_ROWS]
        return [columns, *([_cell(row.get(key)) for key in columns] for row in shown)]

    def _rest(self) -> list[str]:
        more = len(self) - _SHOWN_ROWS
        return [f"… and {more} more"] if more > 0 else []


class Text(str):
    """A document, which a notebook shows with its line breaks."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def record(text: str) -> Record:
    return Record(json.loads(text))


def records(text: str) -> Records:
    return Records(map(Record, json.loads(text)))


def _plain(value: Any) -> Any:
    return list(map(dict, value)) if isinstance(value, Records) else value


def _text(value: Any) -> str:
    if value is None:
        return ""
    return (
        value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=str)
    )


def _cell(value: Any) -> str:
    line = "".join(
        c if c.isprintable() else " " for c in _text(value)[: _CELL_CHARS + 1]
    )
    return line if len(line) <= _CELL_CHARS else line[: _CELL_CHARS - 1] + "…"


def _tag(name: str, text: str) -> str:
    return (
        f'<{name} style="text-align:left;white-space:pre-wrap">{escape(text)}</{name}>'
    )


def _table(rows: Iterable[str]) -> str:
    # The classes keep a notebook from reading `$` as mathematics.
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'
