"""One exception for each kind of error code. Each is also the built-in one that fits it."""

from __future__ import annotations

from typing import Any


class SkillyardError(Exception):
    """Any refusal or failure. `code` is the word that the HTTP API and `--json` give."""

    code: str = "failed"
    status: int | None = None
    request_id: str | None = None
    hint: str | None = None

    def __str__(self) -> str:
        # `KeyError` would print the sentence in quotes.
        return " ".join(map(str, self.args))


class InvalidError(SkillyardError, ValueError):
    """An argument or a skill is not acceptable."""


class TooLargeError(InvalidError):
    """Over a limit of size or count."""


class AmbiguousNameError(InvalidError):
    """With `names="qualify"`, several scopes have that bare name."""


class UnauthorizedError(SkillyardError, PermissionError):
    """There is no token, or it has expired or been revoked."""


class ForbiddenError(SkillyardError, PermissionError):
    """The caller sees it, and may not do that."""


class AdminRequiredError(ForbiddenError):
    """An administrator must do it; `propose=True` asks one."""


class ReadOnlyError(ForbiddenError):
    """Built-in skills and mirrors cannot be written to."""


class NotFoundError(SkillyardError, KeyError):
    """It does not exist, or the caller may not see it."""


class ConflictError(SkillyardError, RuntimeError):
    """Someone else changed it first, or its state does not allow that."""


class RecalledError(ConflictError):
    """An administrator took that version back."""


class QuotaExceededError(SkillyardError):
    """The tenant or the project has used what it may."""


class RateLimitedError(SkillyardError):
    """Too many requests, even after waiting and trying again."""


class UnavailableError(SkillyardError, ConnectionError):
    """The registry did not answer. After the code `interrupted`, a change may have been made."""


class VerificationError(SkillyardError):
    """What arrived does not match its hash, its signature or the key that is pinned."""


class EndpointError(SkillyardError):
    """A model endpoint itself answered with an error; `status` is its own."""


class SkillyardWarning(UserWarning):
    """The call worked, but not quite as its caller may assume."""


_CODES: dict[type[SkillyardError], str] = {
    InvalidError: "invalid usage invalid_manifest invalid_lock no_project",
    TooLargeError: "too_large",
    AmbiguousNameError: "ambiguous_name",
    UnauthorizedError: "unauthorized not_signed_in malformed_token token_file",
    ForbiddenError: "confirmation_declined confirmation_expired",
    AdminRequiredError: "skill_admin_required",
    ReadOnlyError: "skill_read_only",
    NotFoundError: "not_found skill_not_found no_outputs",
    ConflictError: "conflict exists",
    RecalledError: "recalled",
    QuotaExceededError: "quota_exceeded",
    RateLimitedError: "rate_limited",
    UnavailableError: "unavailable unreachable interrupted not_skillyard not_cached",
    VerificationError: "bad_signature key_changed replayed wrong_hash",
    EndpointError: "endpoint_failed",
}
_BY_CODE = {code: kind for kind, codes in _CODES.items() for code in codes.split()}
_BY_STATUS: dict[int | None, type[SkillyardError]] = {
    400: InvalidError,
    401: UnauthorizedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    413: TooLargeError,
    422: InvalidError,
    429: RateLimitedError,
    503: UnavailableError,
}


def _of(failure: dict[str, Any]) -> SkillyardError:
    """The exception for a failure in the shape that `--json` prints."""
    code, status, sentence = failure["code"], failure.get("status"), failure["error"]
    causes = [it["message"] for it in failure.get("refused", ())]
    kind = _BY_CODE.get(code) or _BY_STATUS.get(status, SkillyardError)
    error = kind("\n".join([sentence, *(it for it in causes if it not in sentence)]))
    error.code, error.status = code, status
    error.request_id, error.hint = failure.get("request_id"), failure.get("hint")
    return error
