"""Fails a run that was mostly turned away at the door, since that would have found nothing."""

import sys
from pathlib import Path

rows = [line.split("\t") for line in Path(sys.argv[1]).read_text().splitlines()]
tried = {operation for operation, _ in rows}
reached = {operation for operation, status in rows if int(status) < 400}
print(
    f"{len(rows)} requests; {len(reached)} of {len(tried)} operations succeeded at least once"
)
if len(reached) < len(tried) / 2:
    sys.exit("\n".join(["error: too few; these never did:", *sorted(tried - reached)]))
