"""`host.endpoints`: model servers, called through the broker, which holds their credentials."""

from __future__ import annotations

import json
from typing import Any

from . import _native
from ._results import Record, Records, record, records
from .errors import _of

_SHOWN_CHARS = 1000


class Endpoints:
    """The endpoints of the host's project. Only an administrator registers one."""

    def __init__(self, native: _native.Compute) -> None:
        self._native = native

    def list(self) -> Records:
        """Each with its `id`, and the `base_url` to give an OpenAI client."""
        return records(self._native.endpoints())

    def probe(self, name: str) -> Record:
        """Whether it is up: `ready`, with its `status`, `latency_ms` and any `error`."""
        probe = record(self._native.probe(name))
        return Record(name=name, ready=probe.pop("healthy"), **probe)

    def call(self, name: str, path: str, body: Any = None) -> Any:
        """POSTs `body` as JSON, or without one GETs. Gives the answer's JSON, or else its text."""
        status, answer = self._native.call(
            name, path, None if body is None else json.dumps(body)
        )
        text = answer.decode(errors="replace")
        if status >= 300:
            error = f"endpoint `{name}` answered {status}: {text[:_SHOWN_CHARS]}"
            raise _of({"code": "endpoint_failed", "status": status, "error": error})
        try:
            return json.loads(text)
        except ValueError:
            return text
