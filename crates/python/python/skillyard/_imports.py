"""The process's one gate, and the view that it is pinned to."""

from __future__ import annotations

import json
import keyword
import warnings
from functools import partial
from typing import Any

from . import _native
from ._gate import Gate
from ._results import Record, Records, record
from .errors import SkillyardError, SkillyardWarning

_gate = Gate()


def pin(pinned: _native.Pinned) -> Record:
    found = record(pinned.describe())
    if cause := found.pop("unreachable"):
        source = (
            "the lockfile"
            if found["source"] == "lockfile"
            else "the view that was last seen"
        )
        warnings.warn(
            f"{cause}; importing from {source}", SkillyardWarning, stacklevel=3
        )
    _gate.pin(found.pop("modules"), partial(_open, pinned))
    return found


def loaded() -> Records:
    return Records(map(Record, _gate.ran))


def with_import_line(skill: Record) -> Record:
    """Puts a line that works here in the place of the package's name."""
    if package := skill["import"]:
        is_free = package != "skills" and not _gate.is_taken(package)
        module = package if is_free else f"skills.{package}"
        is_spellable = package.isidentifier() and not keyword.iskeyword(package)
        by_name = (
            f'import importlib; kernel = importlib.import_module("{module}.kernel")'
        )
        skill["import"] = f"from {module} import kernel" if is_spellable else by_name
    return skill


def _open(pinned: _native.Pinned, package: str) -> dict[str, Any] | None:
    try:
        skill: dict[str, Any] | None = json.loads(pinned.open(package))
    except SkillyardError as error:
        raise ImportError(
            f"cannot import {package!r}: {error}", name=package
        ) from error
    return skill and {**skill, "package": package}
