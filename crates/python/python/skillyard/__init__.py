"""Skills from a Skillyard registry as callable code.

`Host` is a model's handle, and only proposes. `SkillVersionService` is for scripts that a person runs.
"""

from ._compute import Compute, Job
from ._endpoints import Endpoints
from ._host import Host
from ._native import __version__
from ._results import Record, Records, Text
from ._skills import Skills
from ._tools import Tool
from ._versions import SkillVersionService
from .errors import (
    AdminRequiredError,
    AmbiguousNameError,
    ConflictError,
    EndpointError,
    ForbiddenError,
    InvalidError,
    NotFoundError,
    QuotaExceededError,
    RateLimitedError,
    ReadOnlyError,
    RecalledError,
    SkillyardError,
    SkillyardWarning,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
    VerificationError,
)

__all__ = [
    "AdminRequiredError",
    "AmbiguousNameError",
    "Compute",
    "ConflictError",
    "EndpointError",
    "Endpoints",
    "ForbiddenError",
    "Host",
    "InvalidError",
    "Job",
    "NotFoundError",
    "QuotaExceededError",
    "RateLimitedError",
    "ReadOnlyError",
    "RecalledError",
    "Record",
    "Records",
    "SkillVersionService",
    "Skills",
    "SkillyardError",
    "SkillyardWarning",
    "Text",
    "TooLargeError",
    "Tool",
    "UnauthorizedError",
    "UnavailableError",
    "VerificationError",
    "__version__",
]
