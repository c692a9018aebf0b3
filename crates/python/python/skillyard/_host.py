"""A model's handle on its skills."""

from __future__ import annotations

import json
import os
from typing import Literal

from . import _imports, _native
from ._compute import Compute
from ._endpoints import Endpoints
from ._results import Record, Records, Text, record, records
from ._skills import Skills
from ._tools import Tool, tools_of
from .errors import _of


class Host:
    """What a model may see and do. Whatever the token, every change to a skill is only proposed.

    The registry and the token default to `SKILLYARD_URL` and `SKILLYARD_TOKEN`, then to what
    `skillyard login` saved. Making a host sends nothing.
    """

    def __init__(
        self,
        project: str | None = None,
        *,
        agent: str | None = None,
        scope: str | None = None,
        names: Literal["shadow", "qualify"] = "shadow",
        url: str | None = None,
        token: str | None = None,
    ) -> None:
        viewpoint = {"project": project, "agent": agent, "scope": scope, "names": names}
        link = _native.Link(url, token, json.dumps(viewpoint))
        self._link, self._view = link, _native.View(link)
        self._pinned_as: tuple[str | None, bool] | None = None
        self._pinned: dict[str, str] = {}
        self.skills = Skills(self._view, _native.Versions(link, True))
        self.compute = Compute(_native.Compute(link))
        self.endpoints = Endpoints(_native.Compute(link))

    def __repr__(self) -> str:
        settings = json.loads(self._link.describe()).items()
        return (
            f"Host({', '.join(f'{key}={value!r}' for key, value in settings if value)})"
        )

    def search_skills(
        self,
        query: str,
        limit: int = 5,
        *,
        tag: str | None = None,
        collection: str | None = None,
    ) -> Records:
        """The skills that fit a task, best first; at most 20."""
        asked = {"query": query, "limit": limit, "tag": tag, "collection": collection}
        return records(self._view.call("search_skills", json.dumps(asked)))

    def load_skill(self, name: str) -> Record:
        """A skill's whole recipe as `content`, with its `import` line. `collection:ID` is a guide."""
        skill = _imports.with_import_line(record(self._view.load(name)))
        skill["content"] = Text(skill["content"])
        return skill

    def system_context(
        self,
        *,
        budget: int | None = None,
        task: str | None = None,
        tag: str | None = None,
        format: Literal["markdown", "xml", "tagged"] = "markdown",
    ) -> Text:
        """The block of a system prompt that lists the skills, in at most `budget` tokens."""
        options = {"budget": budget, "q": task, "tag": tag, "format": format}
        return Text(json.loads(self._view.prompt(json.dumps(options))))

    def tools(self) -> list[Tool]:
        """Plain functions with JSON schemas, for any agent framework."""
        return tools_of(self._view)

    def enable_imports(
        self, *, lockfile: str | os.PathLike[str] | None = None, offline: bool = False
    ) -> Record:
        """Makes the skills that are live now importable, as in `from NAME.kernel import f`.

        With `lockfile`, a `skillyard.lock` or its folder, the versions are those that it names.
        With `offline`, or if the registry is out of reach, only what was downloaded imports.
        """
        self._pinned_as = (
            None if lockfile is None else os.path.abspath(lockfile),
            offline,
        )
        found = _imports.pin(self._view.pin(*self._pinned_as))
        self._pinned = found.pop("versions")
        return Record(found, count=len(self._pinned))

    def refresh(self) -> Record:
        """Pins again, and says which skills were `added`, `updated` and `removed`.

        Import again to get the new code: what was imported before stays as it was.
        """
        if self._pinned_as is None:
            raise _of(
                {"code": "usage", "error": "call enable_imports() before refresh()"}
            )
        new = _imports.pin(self._view.pin(*self._pinned_as))["versions"]
        old, self._pinned = self._pinned, new
        return Record(
            added=[name for name in new if name not in old],
            updated=[name for name in new if old.get(name, new[name]) != new[name]],
            removed=[name for name in old if name not in new],
        )

    def loaded(self) -> Records:
        """Each module that the gate has run in this process, with its version and hash."""
        return _imports.loaded()
