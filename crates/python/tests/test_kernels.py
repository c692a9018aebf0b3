"""The built-in kernels' results, against known values and seeded properties."""

import csv
import gzip
import importlib.util
import itertools
import math
import random
import statistics
from collections import Counter
from pathlib import Path

import pytest
from conftest import provided
from pytest import approx

LIBRARY = Path(provided("SKILLYARD_TEST_LIBRARY"))


def kernel(folder):
    """From its source, so that no gate stays on in this process and no bytecode is left there."""
    path = LIBRARY / folder / "kernel.py"
    module = importlib.util.module_from_spec(
        importlib.util.spec_from_loader(folder, None)
    )
    exec(compile(path.read_bytes(), path, "exec"), vars(module))  # noqa: S102
    return module


stats = kernel("example_stats")
auditing = kernel("data-science/audit-dataset")
planning = kernel("data-science/plan-ml-experiment")
scoring = kernel("data-science/evaluate-model")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return tmp_path / name

    return save


def test_a_summary_has_the_textbook_values():
    found = stats.summary([2, 4, 4, 4, 5, 5, 7, 9])
    expected = {
        "count": 8,
        "mean": 5,
        "min": 2,
        "q1": 4,
        "median": 4.5,
        "q3": 5.5,
        "max": 9,
    }
    assert found == approx({**expected, "stdev": math.sqrt(32 / 7)})
    assert stats.outliers([2, 4, 4, 4, 5, 5, 7, 9]) == [9]


@pytest.mark.parametrize(
    "content",
    [
        "name,size\nZoë,1.5\nb,\nc,2.5\n",
        "\ufeffname,size\r\nZoë,1.5\r\nb,#N/A\r\nc,2.5\r\n\r\n",
        "name,size\rZoë,1.5\rb,null\rc,2.5",
        '\ufeff"name";"size"\nZoë;1,5\nb;NA\nc;2,5\n',
        "sep=;\r\nname;size\r\nZoë;1,5\r\nb; \r\nc;2,5\r\n",
        '\nname, size\n"Zoë", "1.5"\n\nb , NaN\nc, 25e-1\n',
        "name|size\nZoë|1.5\nb|?\nc|2.5\n",
        "name\tsize\r\nZoë\t1.5\r\nb\t\r\nc\t2.5\r\n".encode("utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    report = auditing.audit(saved(content))
    assert report["findings"] == ["'size' is missing in 1 of 3 rows."]
    size = report["columns"]["size"]
    assert (size["kind"], size["min"], size["mean"], size["max"]) == (
        "number",
        1.5,
        2,
        2.5,
    )
    assert auditing.read_columns(saved(content), "name") == [["Zoë", "b", "c"]]


def test_what_the_csv_module_writes_comes_back(tmp_path):
    draw = random.Random(1)
    for _ in range(200):
        names = [f"c{at}" for at in range(draw.randint(2, 4))]
        rows = [
            [
                "".join(draw.choices('aé,;|\t"\n ', k=4)).join("<>")
                if draw.random() < 0.8
                else ""
                for _ in names
            ]
            for _ in range(draw.randint(1, 6))
        ]
        with open(tmp_path / "t.csv", "w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=draw.choice(",;|\t")).writerows([names, *rows])
        expected = [
            [cell or None for cell in column] for column in zip(*rows, strict=True)
        ]
        assert auditing.read_columns(tmp_path / "t.csv", *names) == expected


def test_awkward_tables_are_read(saved):
    assert auditing.audit(saved(gzip.compress(b"a,b\n1,2\n"), "t.csv.gz"))["rows"] == 1
    assert (
        auditing.audit(saved("a\né\n".encode("cp1252")), encoding="cp1252")["rows"] == 1
    )
    assert auditing.audit(saved(f"a,b\n{'x' * 200_000},1\n"))["rows"] == 1
    assert list(auditing.audit(saved(",a,a\n1,2,3\n"))["columns"]) == ["#1", "a", "a#3"]
    assert auditing.audit(saved("Size, in m;n\n1,5;2\n3;4\n"))["delimiter"] == ";"
    assert auditing.read_columns(saved("land\nNA\n"), "land", missing=[""]) == [["NA"]]
    assert auditing.read_columns(saved('a\n1\n""\n2\n\n'), "a") == [["1", None, "2"]]
    assert (
        auditing.audit(saved("zip\n01234\n98765\n"))["columns"]["zip"]["kind"] == "text"
    )


def test_an_audit_finds_what_was_planted_and_nothing_else(saved):
    draw = random.Random(2)
    lines = ["id,age,city,unit,refund,noise,sick"]
    for row in range(200):
        sick = row % 25 == 0
        age = "old" if row == 7 else draw.randint(20, 80)
        city = draw.choice(["Oslo", "Rome"]) if row > 1 else ["Oslo", "oslo"][row]
        lines.append(
            f"p{row},{age},{city},kg,{'yes' if sick else ''},{draw.random()},{int(sick)}"
        )
    lines[5:5] = ["short,row"]
    path = saved("\n".join(lines))
    assert auditing.audit(path, target="sick")["findings"] == [
        "Rows without 7 cells, left out: 1, the first on line 6.",
        "'id' never repeats, so it is an identifier or free text.",
        "'age' has values that are not numbers: 1, such as 'old'.",
        "'city' spells a value in two ways: 'Oslo' and 'oslo'.",
        "'unit' has only one value.",
        "'refund' is missing in 192 of 200 rows.",
        "'refund' has only one value.",
        "'refund' may leak the target: each of its values has only one.",
        "'sick' is imbalanced: '1' has 8 of 200 rows.",
    ]
    assert auditing.audit(saved("a,b\n1,NA\n2,3\n1,\n"))["duplicate_rows"] == 1


def test_a_long_column_far_from_zero_keeps_its_digits(saved):
    draw = random.Random(3)
    xs = [1e9 + draw.random() for _ in range(12_000)]
    ys = [draw.gauss(1e9 - x, 0.05) for x in xs]
    rows = "".join(f"{x!r},{y!r}\n" for x, y in zip(xs, ys, strict=True))
    report = auditing.audit(saved(f"x,y\n{rows}"), target="y")
    assert report["columns"]["x"]["stdev"] == approx(statistics.stdev(xs), rel=1e-5)
    assert report["columns"]["x"]["distinct"] is None
    assert report["findings"] == [
        f"'x' may leak the target: their correlation is {statistics.correlation(xs, ys):.3f}."
    ]


def test_overlap_goes_by_names_and_a_missing_key_matches_nothing(saved):
    train = saved("id,x,y\na,1,0\nb,2,1\n,3,1\n", "train.csv")
    test = saved("x;id\n1;a\n9;a\n8;\n2;c\n", "test.csv")
    assert (auditing.overlap(train, test), auditing.overlap(train, test, on="id")) == (
        1,
        2,
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (b"a,b\n\xe9,1\n", "is not utf-8; pass `encoding`"),
        (b"PK\x03\x04", "not a CSV"),
        ('a,b\n1,2\n"open,3\n4,5\n', "line 3: a quote is unclosed"),
        ('a,b\n"1\n1",2\n3\n', "line 4: 1 cells, but the header has 2"),
        ("b,c\n1,2\n", r"no column 'a', only \['b', 'c'\]"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(ValueError, match=cause):
        auditing.read_columns(saved(content), "a")


def test_a_split_gives_each_class_its_share():
    draw = random.Random(4)
    for seed in range(100):
        labels = draw.choices("abc", [20, 5, 1], k=draw.randint(50, 300))
        shares = draw.choice(
            [(0.8, 0.2), (0.6, 0.2, 0.2), (0.7, 0.15, 0.15), (0.2,) * 5]
        )
        parts = planning.split(len(labels), shares, labels=labels, seed=seed)
        assert sorted(itertools.chain(*parts)) == list(range(len(labels)))
        for part, share in zip(parts, shares, strict=True):
            held = Counter(labels[row] for row in part)
            assert all(
                abs(held[it] - share * total) <= 1
                for it, total in Counter(labels).items()
            )
    assert (
        planning.split(50, seed=1)
        == planning.split(50, seed=1)
        != planning.split(50, seed=2)
    )


def test_no_group_is_on_both_sides_of_a_fold():
    draw = random.Random(5)
    for seed in range(50):
        groups = [group for group in range(100) for _ in range(draw.randint(1, 9))]
        draw.shuffle(groups)
        labels = [group % 4 == 0 for group in groups]
        folds = planning.folds(len(groups), 4, labels=labels, groups=groups, seed=seed)
        assert sorted(row for _, held in folds for row in held) == list(
            range(len(groups))
        )
        for fit, held in folds:
            assert len(fit) + len(held) == len(groups)
            assert {groups[row] for row in fit}.isdisjoint(groups[row] for row in held)
            assert len(held) == approx(len(groups) / 4, rel=0.1)
            assert sum(labels[row] for row in held) == approx(sum(labels) / 4, abs=5)
    assert all(planning.split(6, (0.9, 0.05, 0.05), groups="aabbcc"))


def test_a_split_by_time_keeps_ties_together():
    assert planning.time_split([5, 1, 4, 2, 3]) == [[1, 3, 4], [2], [0]]
    assert planning.time_split([1, 2, 2, 2, 3, 4], (0.5, 0.5)) == [[0, 1, 2, 3], [4, 5]]
    times = ["2024-01-01T09:00:00Z", "2024-01-01T10:00:00+02:00"]
    assert planning.time_split(times, (0.5, 0.5)) == [[1], [0]]


def test_the_planned_size_has_the_planned_power():
    assert (
        planning.rows_to_estimate(0.5, 0.05),
        planning.rows_to_estimate(0.5, 0.03),
    ) == (385, 1068)
    rows, draw = planning.rows_to_compare(0.1, 0.3), random.Random(6)
    found = 0
    for _ in range(2000):
        counts = Counter(draw.choices(["won", "lost", "same"], [0.2, 0.1, 0.7], k=rows))
        found += (counts["won"] - counts["lost"]) ** 2 > 3.841 * (
            counts["won"] + counts["lost"]
        )
    assert found / 2000 == approx(0.8, abs=0.03)


def test_scores_have_the_values_worked_by_hand():
    found = scoring.classification("aaaabbc", "aaabbab")
    assert found["confusion"] == {
        "a": {"a": 3, "b": 1},
        "b": {"a": 1, "b": 1},
        "c": {"b": 1},
    }
    assert found["classes"]["b"] == approx(
        {"support": 2, "precision": 1 / 3, "recall": 0.5, "f1": 0.4}
    )
    assert found["classes"]["c"] == {
        "support": 1,
        "precision": None,
        "recall": 0,
        "f1": 0,
    }
    keys = ["accuracy", "baseline_accuracy", "balanced_accuracy", "macro_f1"]
    assert [found[it] for it in keys] == approx([4 / 7, 4 / 7, 1.25 / 3, 1.15 / 3])

    found = scoring.ranking([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    assert [found["roc_auc"], found["average_precision"], found["brier"]] == approx(
        [0.75, 5 / 6, 0.158125]
    )
    found = scoring.regression([3, -0.5, 2, 7], ["2.5", "0", "2", "8"])
    assert found == approx(
        {
            "rows": 4,
            "mae": 0.5,
            "rmse": 0.375**0.5,
            "bias": 0.25,
            "r2": 1 - 1.5 / 29.1875,
        }
    )
    assert scoring.regression([0.1] * 3, [1, 2, 3])["r2"] is None


def test_the_interval_holds_the_rates_that_a_score_test_accepts():
    for right, rows in [(1, 29), (81, 263), (15, 148), (19, 20)]:
        low, high = scoring.classification(
            [1] * rows, [1] * right + [0] * (rows - right)
        )["accuracy_interval"]
        zs = [
            (right / rows - it) / math.sqrt(it * (1 - it) / rows) for it in (low, high)
        ]
        assert zs == approx([1.959964, -1.959964])


def test_ranking_agrees_with_its_definitions_under_ties():
    draw = random.Random(7)
    for _ in range(100):
        truth = [0, 1, *draw.choices([0, 1], k=20)]
        scores = [draw.randint(0, 5) for _ in truth]
        ones, zeros = (
            [s for s, t in zip(scores, truth, strict=True) if t == it] for it in (1, 0)
        )
        found = scoring.ranking(truth, scores)
        assert found["roc_auc"] == approx(
            statistics.fmean((a > b) + (a == b) / 2 for a in ones for b in zeros)
        )
        precisions = (
            sum(s >= at for s in ones) / sum(s >= at for s in scores) for at in ones
        )
        assert found["average_precision"] == approx(statistics.fmean(precisions))


@pytest.mark.parametrize(("lost", "won"), [(0, 0), (0, 5), (9, 1), (4, 4), (700, 800)])
def test_a_comparison_is_the_exact_binomial_test(lost, won):
    old, new = [1] * lost + [0] * won + [1, 0], [0] * lost + [1] * won + [1, 0]
    tail = sum(math.comb(lost + won, it) for it in range(min(lost, won) + 1)) / 2 ** (
        lost + won
    )
    found = scoring.compare([1] * len(old), old, new)
    assert [found["p_value"], found["gain"]] == approx(
        [min(1, 2 * tail), (won - lost) / len(old)]
    )


def test_a_bootstrap_is_as_wide_as_the_independent_units_allow():
    draw = random.Random(8)
    values = [draw.gauss(0, 1) for _ in range(100)]
    width = 2 * 1.96 * statistics.pstdev(values) / 10
    for copies, groups, expected in [
        (1, None, width),
        (4, None, width / 2),
        (4, list(range(100)) * 4, width),
    ]:
        found = scoring.bootstrap(statistics.fmean, values * copies, groups=groups)
        assert found["high"] - found["low"] == approx(expected, rel=0.1)
        assert found["low"] < found["estimate"] < found["high"]


def auc(truth, scores):
    return scoring.ranking(truth, scores)["roc_auc"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: stats.summary([1, math.nan]), "position 1 is nan"),
        (lambda: planning.split(10, (80, 20)), "sum to 1"),
        (lambda: planning.split(10, labels=[1, 2]), "2 labels for 10 rows"),
        (lambda: planning.split(10, labels=range(10)), "into bins"),
        (lambda: planning.split(4, groups="aabb"), "2 groups cannot fill 3 parts"),
        (lambda: planning.folds(3, 2, groups=[1, None, 2]), "position 1 is missing"),
        (lambda: planning.time_split(["03/04/2024"]), "not in ISO 8601"),
        (lambda: planning.time_split([1] * 10), "too few different times"),
        (lambda: planning.rows_to_estimate(90, 2), "between 0 and 1"),
        (lambda: scoring.classification([], []), "truth is empty"),
        (lambda: scoring.classification([1, 0], [1]), "lengths differ"),
        (lambda: scoring.classification(["1", "0"], [1, 0]), "'1' is not 1"),
        (lambda: scoring.classification([1, 0], [0.9, 0.0]), "apply a threshold"),
        (lambda: scoring.ranking(["1", "0"], [1, 0]), "rows that are 1 and"),
        (lambda: scoring.regression([1, 2], [1, math.inf]), "position 1 is no number"),
        (lambda: scoring.bootstrap(auc, [1] + [0] * 20, range(21)), "too few rows"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
