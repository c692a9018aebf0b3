"""Publishing from a script that a person runs."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping
from types import EllipsisType
from typing import Any

from . import _native
from ._results import Record, record
from .errors import SkillyardWarning, _of

Files = Mapping[str, str | bytes] | str | os.PathLike[str]
# `...` accepts whatever is live, and None only that nothing is.
Expected = str | None | EllipsisType


class SkillVersionService:
    """Changes skills with all the rights of its token. Give a model a `Host` instead.

    `scope` is `personal`, `project` with `project_id`, `org`, `project:ID` or `agent:ID`. A change
    that the token may only propose has the `state` `proposed`, and warns that it is not live.
    """

    def __init__(self, *, url: str | None = None, token: str | None = None) -> None:
        self._versions = _native.Versions(_native.Link(url, token, None), False)

    def install(
        self,
        name: str,
        files: Files,
        *,
        scope: str = "personal",
        project_id: str | None = None,
        expected_active_version_id: Expected = ...,
        draft: bool = False,
        propose: bool = False,
        require_sidecar_gate: bool = True,
        event: str = "installed",
        metadata: Mapping[str, Any] | None = None,
        slug: str | None = None,
    ) -> Record:
        """Stores a version, from a dict of files, a folder or an archive, and makes it live.

        Without `require_sidecar_gate`, a `kernel.py` that does not compile is stored as a draft.
        The registry names the event and records who made it, so it keeps no `event` or `metadata`.
        """
        if metadata:
            warnings.warn(
                "the registry keeps no `metadata`", SkillyardWarning, stacklevel=2
            )
        options = {
            "draft": draft,
            "propose": propose,
            "keep_broken": not require_sidecar_gate,
        }
        asked = _asked(
            name, scope, project_id, expected_active_version_id, slug=slug, **options
        )
        return _told(self._versions.store(asked, *as_native(files)), draft or propose)

    def install_directory(
        self, name: str, root: str | os.PathLike[str], **options: Any
    ) -> Record:
        """As `install`."""
        return self.install(name, root, **options)

    def upgrade(self, name: str, files: Files, **options: Any) -> Record:
        """As `install`."""
        return self.install(name, files, **options)

    def publish(
        self,
        name: str,
        *,
        scope: str = "personal",
        project_id: str | None = None,
        expected_active_version_id: Expected = ...,
        propose: bool = False,
        slug: str | None = None,
    ) -> Record:
        """Makes your newest draft live. If it was turned down, or the skill moved since, nothing changes."""
        asked = _asked(
            name,
            scope,
            project_id,
            expected_active_version_id,
            propose=propose,
            slug=slug,
        )
        return _told(self._versions.publish(asked), propose)

    def rollback(
        self,
        name: str,
        version_id: str | int,
        *,
        scope: str = "personal",
        project_id: str | None = None,
        expected_active_version_id: Expected = ...,
        propose: bool = False,
    ) -> Record:
        """Makes an earlier version live, by its id, number or tag. It revives a deleted skill."""
        asked = _asked(
            name, scope, project_id, expected_active_version_id, propose=propose
        )
        return _told(self._versions.rollback(asked, str(version_id)), propose)

    def delete(
        self,
        name: str,
        *,
        scope: str = "personal",
        project_id: str | None = None,
        expected_active_version_id: Expected = ...,
        propose: bool = False,
    ) -> Record:
        """Takes a skill out of use. Its versions stay."""
        asked = _asked(
            name, scope, project_id, expected_active_version_id, propose=propose
        )
        return _told(self._versions.delete(asked), propose)

    def history(
        self,
        name: str,
        *,
        scope: str = "personal",
        project_id: str | None = None,
        limit: int = 200,
    ) -> Record:
        """The `installation`, and its newest `events` and `versions`."""
        return record(
            self._versions.history(_asked(name, scope, project_id), max(limit, 1))
        )

    def status(
        self, name: str, *, scope: str = "personal", project_id: str | None = None
    ) -> Record:
        """What is live. For a name that was never stored, `installed` is False."""
        return record(self._versions.status(_asked(name, scope, project_id)))


def as_native(files: Files) -> tuple[dict[str, bytes], str | None]:
    """The files themselves, or else the path to read them from."""
    if not isinstance(files, Mapping):
        return {}, os.fspath(files)
    return {
        path: it.encode() if isinstance(it, str) else it for path, it in files.items()
    }, None


def _asked(
    name: str, scope: str, project_id: str | None, expected: Expected = ..., **rest: Any
) -> str:
    if scope == "project" and project_id:
        scope = f"project:{project_id}"
    elif scope == "project" or (project_id and scope != f"project:{project_id}"):
        # Else a forgotten `scope` would quietly write to the caller's personal skills.
        raise _of(
            {"code": "usage", "error": '`project_id` and `scope="project"` go together'}
        )
    expects = {} if expected is ... else {"expects": {"version_id": expected}}
    return json.dumps({"name": name, "scope": scope, **expects, **rest})


def _told(answer: str, is_meant: bool) -> Record:
    result = record(answer)
    if not is_meant and result["state"] in ("proposed", "draft"):
        waits = (
            f"waits as proposal {result['proposal_id']}"
            if "proposal_id" in result
            else "is a draft"
        )
        message = f"the change to `{result['name']}` is not live: it {waits}"
        warnings.warn(message, SkillyardWarning, stacklevel=3)
    return result
