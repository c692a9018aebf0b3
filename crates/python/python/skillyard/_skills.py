"""`host.skills`"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from . import _native
from ._imports import with_import_line
from ._results import Record, Records, Text, record, records
from ._versions import Files, as_native


class Skills:
    """Reads skills, runs their scripts, and proposes changes, which a person then reviews.

    A `name` may have its scope, as in `org/pdf`. `scope` is `personal`, `project`, `project:ID`,
    `agent:ID` or `org`; without it, a name means what it does in the view, and a new skill goes to
    the host's agent or project.
    """

    def __init__(self, view: _native.View, versions: _native.Versions) -> None:
        self._view, self._versions = view, versions

    def list(self, collection: str | None = None) -> Records:
        """Every skill in the view, or the members of one collection."""
        return records(self._view.list(collection))

    def get(self, name: str) -> Record:
        """What a skill is, its files and whether it can run here, without its recipe."""
        return with_import_line(record(self._view.get(name)))

    def read(self, name: str, path: str = "SKILL.md") -> Text:
        """One whole file as text."""
        return Text(self.read_bytes(name, path).decode())

    def read_bytes(self, name: str, path: str) -> bytes:
        """One whole file, checked against its hash."""
        return self._view.read(name, path)

    def run(
        self,
        name: str,
        path: str,
        args: Sequence[str | os.PathLike[str]] = (),
        *,
        timeout: int = 60,
    ) -> Record:
        """Runs a script of the live version, for its `exit_code`, `stdout` and `stderr`.

        No shell reads `args`. It runs in the working folder, with this interpreter first on PATH.
        """
        words = [args] if isinstance(args, str) else [os.fspath(it) for it in args]
        asked = {"name": name, "path": path, "args": words, "timeout": timeout}
        return record(
            self._view.run(json.dumps(asked), os.path.dirname(sys.executable))
        )

    def edit(
        self,
        name: str,
        path: str,
        content: str,
        old_string: str | None = None,
        *,
        scope: str | None = None,
    ) -> Record:
        """Proposes a file as `content`, or `content` in the place of `old_string` in it.

        Edits add up in one proposal until that is decided. A new skill starts with its `SKILL.md`.
        """
        asked = {"path": path, "content": content, "old_string": old_string}
        mode = "overwrite" if old_string is None else "replace"
        return Record(
            self._call("edit_skill", name, scope, **asked),
            ok=True,
            mode=mode,
            path=path,
        )

    def publish(
        self, name: str, files: Files | None = None, *, scope: str | None = None
    ) -> Record:
        """Proposes a whole skill, from a folder or a dict of files; without those, your edits."""
        place = self._place(name, scope)
        if files is None:
            return record(self._versions.publish(place))
        return record(self._versions.store(place, *as_native(files)))

    def delete(self, name: str, *, scope: str | None = None) -> Record:
        """Proposes taking a skill out of use. Its versions stay."""
        return record(self._versions.delete(self._place(name, scope)))

    def status(self, name: str, scope: str | None = None) -> Record:
        """Which version is live, what it needs, and whether it can be rolled back."""
        return self._call("skill_status", name, scope)

    def history(
        self, name: str, scope: str | None = None, limit: int = 50, offset: int = 0
    ) -> Record:
        """A skill's `versions` and `events`, newest first, up to 50 from `offset`."""
        return self._call("skill_history", name, scope, limit=limit, offset=offset)

    def rollback(
        self, name: str, version_id: str | int, scope: str | None = None
    ) -> Record:
        """Proposes making an earlier version live, by its id, number or tag."""
        asked = self._call(
            "rollback_skill_version", name, scope, version_id=str(version_id)
        )
        return Record(asked, ok=True)

    def report_outcome(self, name: str, success: bool, note: str = "") -> Record:
        """Says whether the skill worked, for `skillyard insights`."""
        asked = {"name": name, "success": success, "note": note}
        return record(self._view.call("report_skill_outcome", json.dumps(asked)))

    def _call(self, tool: str, name: str, scope: str | None, **rest: Any) -> Record:
        return record(
            self._view.call(tool, json.dumps({"name": name, "scope": scope, **rest}))
        )

    def _place(self, name: str, scope: str | None) -> str:
        return self._view.place(name, scope)
