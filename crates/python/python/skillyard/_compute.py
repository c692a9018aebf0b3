"""`host.compute`: jobs on the team's machines."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping, Sequence

from . import _native
from ._results import Record, Records, Text, record, records

_LOG_TAIL_CHARS = 4000
_LONGEST_PAUSE = 2.0

Path = str | os.PathLike[str]


class Job:
    """One job. Its attributes are as they were when it was last asked about."""

    def __init__(self, native: _native.Compute, answer: str) -> None:
        self._native, self._known = native, record(answer)

    def __repr__(self) -> str:
        message = self._known["message"]
        return f"<Job {self.job_id} {self.status}{f': {message}' if message else ''}>"

    @property
    def job_id(self) -> str:
        return str(self._known["id"])

    @property
    def status(self) -> str:
        """Such as `awaiting_approval`, `running`, `succeeded`, `failed` or `timed_out`."""
        return str(self._known["state"])

    @property
    def exit_code(self) -> int | None:
        code: int | None = self._known["exit_code"]
        return code

    @property
    def done(self) -> bool:
        return bool(self._known["done"])

    def result(self) -> Record:
        """Asks once, for its `status`, `exit_code`, `output_files` and the end of its log."""
        self._ask()
        return Record(
            job_id=self.job_id,
            status=self.status,
            done=self.done,
            exit_code=self.exit_code,
            message=self._known["message"],
            output_files=[output["path"] for output in self._known["outputs"]],
            stdout_tail=self.log()[-_LOG_TAIL_CHARS:],
        )

    def wait(self, timeout: float | None = None) -> Record:
        """The result, once it ends. After `timeout` seconds this raises, and the job goes on."""
        deadline, pause = (
            time.monotonic() + (float("inf") if timeout is None else timeout),
            0.02,
        )
        while not self._ask():
            left = deadline - time.monotonic()
            if left <= 0:
                raise TimeoutError(f"job {self.job_id} is still {self.status}")
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
        return self.result()

    def cancel(self) -> Record:
        """Asks it to stop. It is `cancelled` once its provider confirms that."""
        self._known = record(self._native.cancel(self.job_id))
        return self.result()

    def log(self) -> Text:
        """All that it has printed so far, on both streams."""
        return Text(self._native.log(self.job_id).decode(errors="replace"))

    def read(self, path: str) -> bytes:
        """One output, checked against its hash."""
        return self._native.output(self.job_id, path)

    def download(self, folder: Path = ".", *, overwrite: bool = False) -> list[str]:
        """Saves every output, and gives their paths. A file that differs stops it."""
        saved = json.loads(
            self._native.download(self.job_id, os.fspath(folder), overwrite)
        )
        return [os.path.join(folder, path) for path in saved]

    def _ask(self) -> bool:
        if not self.done:
            self._known = record(self._native.job(self.job_id))
        return self.done


class Compute:
    """The jobs of the host's project. Without a budget, each waits for a person's approval."""

    def __init__(self, native: _native.Compute, provider: str | None = None) -> None:
        self._native, self._provider = native, provider

    def status(self) -> Record:
        """The project's `providers` with their limits, its `quota` and its `budgets`."""
        return record(self._native.status())

    def create(self, provider: str) -> Compute:
        """The same, with every job on that provider."""
        return Compute(self._native, provider)

    def submit_job(
        self,
        command: str | Sequence[str],
        intent: str | None = None,
        inputs: Sequence[Path] | Mapping[str, Path] = (),
        outputs: Sequence[str] = (),
        timeout_seconds: int | None = None,
        idempotency_key: str | None = None,
        *,
        files: Mapping[str, str] | None = None,
        skill: str | None = None,
        provider: str | None = None,
        cpus: int | None = None,
        memory_mb: int | None = None,
        gpus: int | None = None,
        image: str | None = None,
        secrets: Sequence[str] = (),
    ) -> Job:
        """Starts a job in a fresh folder, and returns at once.

        `sh` reads a `command` that is one string; no shell reads a list. `inputs` are files and
        folders of this machine, or a dict from their names in the job to them; `files` is text by
        name. Each glob of `outputs` must match. `skill` is laid out read-only, and imports.
        """
        request = {
            "command": ["sh", "-c", command]
            if isinstance(command, str)
            else list(command),
            "intent": intent,
            "inputs": [
                {"path": path, "text": text} for path, text in (files or {}).items()
            ],
            "outputs": _several(outputs),
            "timeout_s": timeout_seconds,
            "skill": skill,
            "provider": provider or self._provider,
            "cpus": cpus,
            "memory_mb": memory_mb,
            "gpus": gpus,
            "image": image,
            "secrets": _several(secrets),
        }
        if isinstance(inputs, Mapping):
            uploads = [f"{os.fspath(source)}:{name}" for name, source in inputs.items()]
        else:
            uploads = _several(inputs)
        return Job(
            self._native,
            self._native.submit(json.dumps(request), uploads, idempotency_key),
        )

    def attach_job(self, job_id: str) -> Job:
        """A job that was submitted earlier, by any process."""
        return Job(self._native, self._native.job(job_id))

    def jobs(self, limit: int = 20) -> Records:
        """The project's latest jobs."""
        return records(self._native.jobs(limit))

    def job_history(self, job_id: str) -> Records:
        """Each state that a job has been in, oldest first."""
        return records(self._native.history(job_id))


def _several(given: Path | Sequence[Path]) -> list[str]:
    """One string is one item, and not its characters."""
    return [
        os.fspath(it)
        for it in ([given] if isinstance(given, str | os.PathLike) else given)
    ]
