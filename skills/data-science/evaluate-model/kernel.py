"""Scores of predictions, with their uncertainty."""

from __future__ import annotations

import itertools
import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from statistics import NormalDist, fmean
from typing import Any


def classification(
    truth: Iterable[Hashable], predicted: Iterable[Hashable]
) -> dict[str, Any]:
    """Accuracy and each class's scores. `confusion[true][predicted]` is a count."""
    actual, guessed = _labels(truth=truth, predicted=predicted)
    rows, pairs = len(actual), Counter(zip(actual, guessed))
    support, calls = Counter(actual), Counter(guessed)
    classes: dict[Hashable, dict[str, Any]] = {}
    for label in support | calls:
        hits = pairs[label, label]
        classes[label] = {
            "support": support[label],
            "precision": _ratio(hits, calls[label]),
            "recall": _ratio(hits, support[label]),
            "f1": 2 * hits / (support[label] + calls[label]),
        }
    confusion: dict[Hashable, dict[Hashable, int]] = {label: {} for label in support}
    for (label, guess), count in pairs.items():
        confusion[label][guess] = count
    right = sum(pairs[label, label] for label in support)
    return {
        "rows": rows,
        "accuracy": right / rows,
        "accuracy_interval": _wilson(right, rows),
        "baseline_accuracy": max(support.values()) / rows,
        "balanced_accuracy": fmean(classes[label]["recall"] for label in support),
        "macro_f1": fmean(scores["f1"] for scores in classes.values()),
        "classes": classes,
        "confusion": confusion,
    }


def ranking(
    truth: Iterable[Hashable], scores: Iterable[float | str], positive: Hashable = 1
) -> dict[str, float | None]:
    """How well higher scores pick out `positive`. `brier` needs scores from 0 to 1."""
    actual, given = _columns(truth=truth, scores=scores)
    numbers = _numbers("scores", given)
    is_positive = [bool(label == positive) for label in actual]
    positives = sum(is_positive)
    negatives = len(actual) - positives
    if not positives or not negatives:
        raise ValueError(
            f"truth needs rows that are {positive!r} and rows that are not, "
            f"but has {list(dict.fromkeys(actual))[:5]}"
        )
    found = seen = 0
    wins = precision = 0.0
    ranked = sorted(zip(numbers, is_positive), reverse=True)
    # Tied rows pass a threshold together, so their order must not count.
    for _, tied in itertools.groupby(ranked, key=lambda pair: pair[0]):
        block = [hit for _, hit in tied]
        hits = sum(block)
        wins += (len(block) - hits) * (found + hits / 2)
        found, seen = found + hits, seen + len(block)
        precision += hits * found / seen
    are_chances = min(numbers) >= 0 and max(numbers) <= 1
    return {
        "rows": len(actual),
        "prevalence": positives / len(actual),
        "roc_auc": wins / (positives * negatives),
        "average_precision": precision / positives,
        "brier": fmean((p - hit) ** 2 for p, hit in ranked) if are_chances else None,
    }


def regression(
    truth: Iterable[float | str], predicted: Iterable[float | str]
) -> dict[str, float | None]:
    """The errors' sizes. `bias` is positive where predictions run high."""
    first, second = _columns(truth=truth, predicted=predicted)
    actual, guessed = _numbers("truth", first), _numbers("predicted", second)
    errors = [guess - value for value, guess in zip(actual, guessed)]
    squared, mean = fmean(error * error for error in errors), fmean(actual)
    variance = fmean((value - mean) ** 2 for value in actual)
    return {
        "rows": len(actual),
        "mae": fmean(map(abs, errors)),
        "rmse": math.sqrt(squared),
        "bias": fmean(errors),
        "r2": 1 - squared / variance if min(actual) < max(actual) else None,
    }


def compare(
    truth: Iterable[Hashable], old: Iterable[Hashable], new: Iterable[Hashable]
) -> dict[str, float]:
    """The gain in accuracy of `new` on the same rows, with McNemar's exact two-sided test."""
    actual, before, after = _labels(truth=truth, old=old, new=new)
    outcomes = Counter((a == b, a == c) for a, b, c in zip(actual, before, after))
    lost, won = outcomes[True, False], outcomes[False, True]
    tosses = lost + won
    common = math.lgamma(tosses + 1) - tosses * math.log(2)
    tail = math.fsum(
        math.exp(common - math.lgamma(heads + 1) - math.lgamma(tosses - heads + 1))
        for heads in range(min(lost, won) + 1)
    )
    return {
        "gain": (won - lost) / len(actual),
        "only_old_right": lost,
        "only_new_right": won,
        "p_value": min(1.0, 2 * tail),
    }


def bootstrap(
    metric: Callable[..., float | None],
    *columns: Iterable[Any],
    groups: Iterable[Hashable] | None = None,
    resamples: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> dict[str, float]:
    """A percentile interval of `metric(*columns)`, drawing rows, or whole groups, with replacement.

    Resamples on which it is undefined (`None`, NaN or a `ValueError`) are left out and counted.
    """
    if not columns or resamples < 100 or not 0 < confidence < 1:
        raise ValueError(
            "give a column, 100 resamples or more, and a confidence in (0, 1)"
        )
    data = _columns(**{f"column {at}": it for at, it in enumerate(columns, 1)})
    rows = range(len(data[0]))
    owners = rows if groups is None else _columns(rows=rows, groups=groups)[1]
    members: dict[Hashable, list[int]] = defaultdict(list)
    for row, owner in enumerate(owners):
        members[owner].append(row)
    units, draw = list(members.values()), random.Random(seed)
    if len(units) < 2:
        raise ValueError("resampling needs at least two rows, in different groups")
    estimate = metric(*data)
    if estimate is None or math.isnan(estimate):
        raise ValueError("the metric is undefined on these rows")

    values = []
    for _ in range(resamples):
        picked = [row for unit in draw.choices(units, k=len(units)) for row in unit]
        try:
            value = metric(*([column[row] for row in picked] for column in data))
        except ValueError:
            continue
        if value is not None and not math.isnan(value):
            values.append(value)
    undefined = resamples - len(values)
    if undefined * 10 > resamples:
        raise ValueError(
            f"the metric is undefined on {undefined} of {resamples} resamples; "
            "a class has too few rows for an interval"
        )
    values.sort()
    cut = int((len(values) - 1) * (1 - confidence) / 2)
    low, high = values[cut], values[-1 - cut]
    return {"estimate": estimate, "low": low, "high": high, "undefined": undefined}


def _wilson(hits: int, rows: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.975)
    centre = (hits + z * z / 2) / (rows + z * z)
    reach = z * math.sqrt(hits * (rows - hits) / rows + z * z / 4) / (rows + z * z)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _columns(**named: Iterable[Any]) -> list[list[Any]]:
    columns = {name: list(values) for name, values in named.items()}
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the lengths differ: {lengths}")
    for name, column in columns.items():
        if not column:
            raise ValueError(f"{name} is empty")
        for position, value in enumerate(column):
            if value is None or value != value:  # noqa: PLR0124 (NaN of any type)
                raise ValueError(f"{name}: the value at position {position} is missing")
    return list(columns.values())


def _labels(**named: Iterable[Hashable]) -> list[list[Any]]:
    """Refuses what would be scored, in silence, as all wrong."""
    columns = _columns(**named)
    labels = set(itertools.chain(*columns))
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError("some labels are text and some are not, and '1' is not 1")
    for label in labels.difference(columns[0]):
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(f"{label} is a score and no label; apply a threshold")
    return columns


def _numbers(name: str, values: list[Any]) -> list[float]:
    numbers = []
    for position, value in enumerate(values):
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise ValueError(f"{name}: {value!r} at position {position} is no number")
        numbers.append(number)
    return numbers
