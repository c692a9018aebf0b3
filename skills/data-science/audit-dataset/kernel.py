"""Finds the faults of a CSV file, in one pass."""

from __future__ import annotations

import codecs
import csv
import gzip
import hashlib
import io
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

Path = str | os.PathLike[str]
Row = list[str | None]

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "?", "-", "\\n")
_MOST_DISTINCT = 10_000
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_PADDED_CODE = re.compile(r"0\d+")


def audit(
    path: Path,
    target: str | None = None,
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    missing: Collection[str] = MISSING,
) -> dict[str, Any]:
    """A profile of each column, and `findings`: one sentence for each thing to look into."""
    table = _Table(path, delimiter, encoding, missing)
    goal = None if target is None else table.position(target)
    columns = [_Column(table.delimiter) for _ in table.names]
    rows, ragged, first_ragged = 0, 0, 0
    seen: set[bytes] = set()
    for line, row in table.rows():
        if len(row) != len(columns):
            ragged, first_ragged = ragged + 1, first_ragged or line
            continue
        rows += 1
        seen.add(_digest(row))
        answer = None if goal is None else row[goal]
        answer_number = None if answer is None else _number(answer, table.delimiter)
        for column, cell in zip(columns, row):
            column.add(cell, answer, answer_number)

    findings = [] if rows else ["The file has no complete rows."]
    if ragged:
        findings.append(
            f"Rows without {len(columns)} cells, left out: {ragged}, "
            f"the first on line {first_ragged}."
        )
    if rows > len(seen):
        findings.append(f"Rows that repeat an earlier one: {rows - len(seen)}.")
    for position, (name, column) in enumerate(zip(table.names, columns)):
        faults = [*column.faults()]
        faults += column.imbalance() if position == goal else column.leaks()
        findings += [f"{name!r} {fault}." for fault in faults]
    return {
        "rows": rows,
        "ragged_rows": ragged,
        "duplicate_rows": rows - len(seen),
        "delimiter": table.delimiter,
        "columns": {name: it.profile() for name, it in zip(table.names, columns)},
        "findings": findings,
    }


def overlap(
    train: Path,
    test: Path,
    on: Sequence[str] | None = None,
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    missing: Collection[str] = MISSING,
) -> int:
    """How many rows of `test` have the text of a row of `train` in the columns `on`."""
    first, second = (_Table(it, delimiter, encoding, missing) for it in (train, test))
    if on is None:
        on = [name for name in first.names if name in second.names]
    names = [on] if isinstance(on, str) else on
    if not names:
        raise ValueError(f"{train} and {test} have no column to compare")
    seen = {_digest(row) for row in first.select(names) if any(row)}
    return sum(_digest(row) in seen for row in second.select(names))


def read_columns(
    path: Path,
    *names: str,
    delimiter: str | None = None,
    encoding: str | None = None,
    missing: Collection[str] = MISSING,
) -> list[Row]:
    """One list for each name, of trimmed text, with `None` where a value is missing."""
    rows = list(_Table(path, delimiter, encoding, missing).select(names))
    return [[row[at] for row in rows] for at in range(len(names))]


class _Table:
    def __init__(
        self,
        path: Path,
        delimiter: str | None,
        encoding: str | None,
        missing: Collection[str],
    ) -> None:
        self._path = os.fspath(path)
        self._missing = {word.lower() for word in missing}
        with self._open() as file:
            start = file.read(4)
        if start in (b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"):
            raise ValueError(f"{path} is a workbook, zip or Parquet file, not a CSV")
        is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self._encoding = encoding or ("utf-16" if is_wide else "utf-8")

        sample = list(itertools.islice(self._lines(), 100))
        declared = re.fullmatch(r"sep=(.)[\r\n]+", "".join(sample[:1]))
        self._skipped = 1 if declared else 0
        self.delimiter = delimiter or (declared[1] if declared else _sniff(sample))
        _, header = next(self._records(), (0, []))
        if not header:
            raise ValueError(f"{path} is empty")
        self.names = _unique(header)

    def position(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(f"{self._path} has no column {name!r}, only {self.names}")
        return self.names.index(name)

    def rows(self) -> Iterator[tuple[int, Row]]:
        for line, cells in itertools.islice(self._records(), 1, None):
            yield line, [None if it.lower() in self._missing else it for it in cells]

    def select(self, names: Sequence[str]) -> Iterator[Row]:
        positions = [self.position(name) for name in names]
        for line, row in self.rows():
            if len(row) != len(self.names):
                cause = f"{len(row)} cells, but the header has {len(self.names)}"
                raise ValueError(f"{self._path}, line {line}: {cause}")
            yield [row[at] for at in positions]

    def _open(self) -> gzip.GzipFile | io.BufferedReader:
        is_packed = self._path.lower().endswith(".gz")
        return gzip.open(self._path) if is_packed else open(self._path, "rb")

    def _lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self._open(), self._encoding, newline="") as text:
            try:
                yield text.readline().removeprefix("\ufeff")
                yield from text
            except UnicodeError:
                raise ValueError(
                    f"{self._path} is not {self._encoding}; pass `encoding`, "
                    "which for Excel on Western Windows is 'cp1252'"
                ) from None

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each with the line that it starts on."""
        # By default a cell may hold only 128 KiB.
        csv.field_size_limit(2**31 - 1)
        lines = itertools.islice(self._lines(), self._skipped, None)
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=self.delimiter != " ",
            strict=True,
        )
        line, width = self._skipped + 1, 0
        try:
            for cells in reader:
                # Under a single name, `""` is a missing value and no blank line.
                if len(cells) > 1 or "".join(cells).strip() or len(cells) == width == 1:
                    width = width or len(cells)
                    yield line, [cell.strip() for cell in cells]
                line = self._skipped + reader.line_num + 1
        except csv.Error as error:
            cause = f"a quote is unclosed or misplaced ({error})"
            raise ValueError(f"{self._path}, line {line}: {cause}") from None


class _Moments:
    """Welford's running means and sums of squares, which keep their digits far from zero."""

    def __init__(self) -> None:
        self.count = 0
        self.x = self.y = self.xx = self.yy = self.xy = 0.0

    def add(self, x: float, y: float = 0.0) -> None:
        self.count += 1
        dx, dy = x - self.x, y - self.y
        self.x += dx / self.count
        self.y += dy / self.count
        self.xx += dx * (x - self.x)
        self.yy += dy * (y - self.y)
        self.xy += dx * (y - self.y)


class _Column:
    def __init__(self, delimiter: str) -> None:
        self._delimiter = delimiter
        self._present = self._missing = 0
        self._counts: Counter[str] | None = Counter()
        self._numbers, self._with_target = _Moments(), _Moments()
        self._min, self._max = math.inf, -math.inf
        self._first_text: str | None = None
        self._has_codes = False
        # The target of each value, for as long as no value has had two.
        self._answers: dict[str | None, str] | None = {}
        self._answered = 0

    def add(self, cell: str | None, answer: str | None, goal: float | None) -> None:
        if self._answers is not None and answer is not None:
            self._answered += 1
            is_fixed = self._answers.setdefault(cell, answer) == answer
            if not is_fixed or len(self._answers) > _MOST_DISTINCT:
                self._answers = None
        if cell is None:
            self._missing += 1
            return
        self._present += 1
        if self._counts is not None:
            self._counts[cell] += 1
            if len(self._counts) > _MOST_DISTINCT:
                self._counts = None
        number = _number(cell, self._delimiter)
        if number is None:
            self._first_text = self._first_text or cell[:40]
            return
        self._has_codes |= _PADDED_CODE.fullmatch(cell) is not None
        self._numbers.add(number)
        self._min, self._max = min(self._min, number), max(self._max, number)
        if goal is not None:
            self._with_target.add(number, goal)

    def kind(self) -> str:
        if not self._present:
            return "empty"
        if self._has_codes or self._numbers.count * 2 < self._present:
            return "text"
        return "number" if self._numbers.count == self._present else "mixed"

    def profile(self) -> dict[str, Any]:
        counts, numbers = self._counts, self._numbers
        profile: dict[str, Any] = {
            "kind": self.kind(),
            "missing": self._missing,
            "distinct": None if counts is None else len(counts),
            "top": None if counts is None else counts.most_common(5),
        }
        if self.kind() in ("number", "mixed"):
            freedom = numbers.count - 1
            stdev = math.sqrt(numbers.xx / freedom) if freedom else None
            profile.update(min=self._min, max=self._max, mean=numbers.x, stdev=stdev)
        return profile

    def faults(self) -> Iterator[str]:
        counts = self._counts or Counter()
        if self._missing:
            yield f"is missing in {self._missing} of {self._missing + self._present} rows"
        if self.kind() == "mixed":
            others = self._present - self._numbers.count
            yield f"has values that are not numbers: {others}, such as {self._first_text!r}"
        if len(counts) == 1 and self._present > 1:
            yield "has only one value"
        if self.kind() == "text" and len(counts) == self._present >= 20:
            yield "never repeats, so it is an identifier or free text"
        spellings: dict[str, str] = {}
        for value in counts:
            if (other := spellings.setdefault(value.casefold(), value)) != value:
                yield f"spells a value in two ways: {other[:40]!r} and {value[:40]!r}"
                break

    def imbalance(self) -> Iterator[str]:
        if self._counts and 2 <= len(self._counts) <= 20:
            value, count = self._counts.most_common()[-1]
            if count * len(self._counts) * 5 < self._present:
                yield f"is imbalanced: {value[:40]!r} has {count} of {self._present} rows"

    def leaks(self) -> Iterator[str]:
        answers, pairs = self._answers or {}, self._with_target
        spread = math.sqrt(pairs.xx) * math.sqrt(pairs.yy)
        # Values that seldom repeat fix any target, so they are no evidence.
        if len(set(answers.values())) > 1 and self._answered >= 10 * len(answers):
            yield "may leak the target: each of its values has only one"
        elif pairs.count >= 20 and abs(pairs.xy) > 0.95 * spread > 0:
            yield f"may leak the target: their correlation is {pairs.xy / spread:.3f}"


def _sniff(sample: list[str]) -> str:
    """Of the delimiters that split the header, the one under which most rows match it."""
    unquoted = re.sub(r'"[^"]*"', "x", "".join(sample))
    header, *rows = [it for it in re.split(r"[\r\n]+", unquoted) if it.strip()] or [""]

    def fit(mark: str) -> tuple[int, int]:
        width = header.count(mark)
        return sum(row.count(mark) == width for row in rows), width

    return max((it for it in "\t;|," if it in header), key=fit, default=",")


def _unique(header: list[str]) -> list[str]:
    """A blank or repeated name gets its position, as in `price#3`."""
    names: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        while not name or name in names:
            name += f"#{position}"
        names[name] = None
    return list(names)


def _number(cell: str, delimiter: str) -> float | None:
    text = cell.replace(",", ".") if delimiter == ";" else cell
    number = float(text) if _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else None


def _digest(row: Row) -> bytes:
    return hashlib.blake2b(repr(row).encode(), digest_size=16).digest()
