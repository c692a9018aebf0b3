"""Splits that don't leak, and the size that a test set needs."""

from __future__ import annotations

import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from statistics import NormalDist
from typing import Any


def split(
    rows: int,
    shares: Sequence[float] = (0.6, 0.2, 0.2),
    *,
    labels: Iterable[Hashable] | None = None,
    groups: Iterable[Hashable] | None = None,
    seed: int = 0,
) -> list[list[int]]:
    """Row positions for each share, with each group whole and each label spread in proportion."""
    _check_shares(shares)
    classes = [0] * rows if labels is None else _column("labels", labels, rows)
    owners = range(rows) if groups is None else _column("groups", groups, rows)
    members: dict[Hashable, list[int]] = defaultdict(list)
    for row, owner in enumerate(owners):
        members[owner].append(row)
    if len(members) < len(shares):
        what = "rows" if groups is None else "groups"
        raise ValueError(f"{len(members)} {what} cannot fill {len(shares)} parts")
    totals = Counter(classes)
    if len(totals) * 2 > rows:
        raise ValueError("most labels occur only once; put a numeric target into bins")

    units = list(members.values())
    random.Random(seed).shuffle(units)
    # Large groups go first, so that small ones can even out what they leave.
    units.sort(key=lambda unit: -len(unit).bit_length())
    parts: list[list[int]] = [[] for _ in shares]
    held: list[Counter[Hashable]] = [Counter() for _ in shares]
    for placed, unit in enumerate(units):
        adds = Counter(classes[row] for row in unit)
        empty = [at for at, part in enumerate(parts) if not part]
        choices = empty if len(empty) == len(units) - placed else range(len(parts))
        _, _, best = min(
            (_fullness(held[at], adds, totals) / shares[at], len(parts[at]), at)
            for at in choices
        )
        parts[best] += unit
        held[best].update(adds)
    return [sorted(part) for part in parts]


def folds(
    rows: int,
    k: int = 5,
    *,
    labels: Iterable[Hashable] | None = None,
    groups: Iterable[Hashable] | None = None,
    seed: int = 0,
) -> list[tuple[list[int], list[int]]]:
    """`k` pairs of positions, to fit on and to hold out. Each row is held out once."""
    if k < 2:
        raise ValueError(f"k is {k}, and must be at least 2")
    parts = split(rows, [1 / k] * k, labels=labels, groups=groups, seed=seed)
    return [(sorted(set(range(rows)).difference(part)), part) for part in parts]


def time_split(
    times: Iterable[Any], shares: Sequence[float] = (0.6, 0.2, 0.2)
) -> list[list[int]]:
    """Row positions for each share, each part strictly later than the one before.

    A time is a number, a date, or text in ISO 8601.
    """
    _check_shares(shares)
    moments = [_moment(time) for time in _column("times", times)]
    try:
        order = sorted(range(len(moments)), key=moments.__getitem__)
    except TypeError as error:
        raise ValueError(f"the times are of different kinds: {error}") from None
    ends = [share * len(order) for share in itertools.accumulate(shares[:-1])]
    parts: list[list[int]] = [[] for _ in shares]
    placed = 0
    for _, tied in itertools.groupby(order, key=moments.__getitem__):
        block = list(tied)
        parts[sum(end < placed + len(block) / 2 for end in ends)] += block
        placed += len(block)
    if not all(parts):
        raise ValueError("there are too few different times for these shares")
    return parts


def rows_to_estimate(rate: float, margin: float, confidence: float = 0.95) -> int:
    """Independent rows needed to know a proportion near `rate` to within `margin`."""
    _check_fractions(rate=rate, margin=margin, confidence=confidence)
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    return math.ceil(rate * (1 - rate) * (z / margin) ** 2)


def rows_to_compare(
    difference: float, disagreement: float, power: float = 0.8, alpha: float = 0.05
) -> int:
    """Independent rows for McNemar's two-sided test to find that gap in accuracy (Connor, 1987)."""
    _check_fractions(
        difference=difference, disagreement=disagreement, power=power, alpha=alpha
    )
    if difference > disagreement:
        raise ValueError("the difference cannot exceed the disagreement")
    z = NormalDist().inv_cdf
    without_gap = z(1 - alpha / 2) * math.sqrt(disagreement)
    with_gap = z(power) * math.sqrt(disagreement - difference**2)
    return math.ceil(((without_gap + with_gap) / difference) ** 2)


def _fullness(
    held: Counter[Hashable], adds: Counter[Hashable], totals: Counter[Hashable]
) -> float:
    """Sainte-Laguë's measure, which favours neither large parts nor small ones."""
    return sum(n * (held[label] + n / 2) / totals[label] for label, n in adds.items())


def _column(name: str, values: Iterable[Any], rows: int | None = None) -> list[Any]:
    column = list(values)
    if rows is not None and len(column) != rows:
        raise ValueError(f"there are {len(column)} {name} for {rows} rows")
    for position, value in enumerate(column):
        if value is None or value != value:  # noqa: PLR0124 (NaN of any type)
            raise ValueError(f"{name}: the value at position {position} is missing")
    return column


def _moment(time: Any) -> Any:
    if not isinstance(time, str):
        return time
    try:
        return datetime.fromisoformat(time.replace("Z", "+00:00"))
    except ValueError:
        raise ValueError(f"{time!r} is not in ISO 8601; parse it first") from None


def _check_shares(shares: Sequence[float]) -> None:
    if len(shares) < 2 or min(shares) <= 0 or not math.isclose(sum(shares), 1):
        raise ValueError(f"{shares} must be two or more positive shares that sum to 1")


def _check_fractions(**fractions: float) -> None:
    for name, value in fractions.items():
        if not 0 < value < 1:
            raise ValueError(f"{name} is {value}, and must lie between 0 and 1")
