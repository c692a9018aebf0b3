"""Which name imports which skill, and what a skill never shadows."""

from urllib.parse import quote

from conftest import document, skillyard_command, write
from gate import absent, gated, kernel, outcomes


def test_a_skill_imports_by_every_spelling(server, home):
    files = {"COLLECTION.json": '{"id": "wet-lab", "prompt_line": "Assays."}'}
    files |= {
        "assay-qc/SKILL.md": document("assay-qc"),
        "assay-qc/kernel.py": "VALUE = 1",
    }
    skillyard_command("push", write(home / "source", files), "--scope", "project:lab")
    groups = ["", "skills.", "wet_lab.", "wet-lab."]
    spellings = [
        f"{group}{name}.kernel" for group in groups for name in ("assay_qc", "assay-qc")
    ]
    assert outcomes(*spellings) == [1] * 8
    assert (
        gated(
            "from example_stats.kernel import summary; print(summary([1, 3])['mean'])"
        )
        == "2.0"
    )


def test_a_skill_shadows_no_module(server, home, monkeypatch):
    names = ["csv", "winreg", "pytest", "spaced", "mine", "results", "checkout"]
    for name in names:
        server.put(name, kernel("skill"))
    server.put("scanpy", {"scripts/run.py": "VALUE = 'script'"})
    monkeypatch.setenv(
        "PYTHONPATH", str(write(home / "site", {"spaced/inner/part.py": ""}))
    )
    write(home, {"mine/kernel.py": "VALUE = 'own'", "results/table.csv": ""})
    write(
        home,
        {
            "checkout/SKILL.md": "",
            "checkout/kernel.py": "VALUE = 'unapproved'",
            "checkout/__init__.py": "1/0",
        },
    )
    assert outcomes(*(f"{name}.kernel" for name in names)) == [
        absent("csv.kernel") + "; 'csv' is not a package",
        absent("winreg"),
        absent("pytest.kernel"),
        absent("spaced.kernel"),
        "own",
        "skill",
        "skill",
    ]
    assert outcomes("csv_skill.kernel", "skills.pytest.kernel") == ["skill", "skill"]
    assert outcomes("scanpy", "skills.scanpy.scripts.run") == [
        absent("scanpy"),
        "script",
    ]


def test_an_ambiguous_name_does_not_import(server):
    server.put("tides", kernel("project"))
    server.put("tides", kernel("org"), base="/org/skills")
    assert outcomes("tides.kernel") == ["org"]
    again = "skillyard.Host('lab', names='qualify').enable_imports(); print(outcome('tides.kernel'))"
    assert gated(f"import tides.kernel; {again}") == absent("tides")


def test_the_users_own_folders_and_installed_packages_keep_their_names(server, home):
    by_path = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\nimport pluggy\nfrom helper import VALUE"
    server.put(
        "app",
        {"kernel.py": by_path, "pluggy.py": "1/0", "helper.py": "VALUE = 'sibling'"},
    )
    own = {
        "app/core/x.py": "",
        "helper.py": "1/0",
        "skills/mine/kernel.py": "VALUE = 'own'",
    }
    write(home, {**own, "skills/app/SKILL.md": "", "skills/app/kernel.py": "1/0"})
    assert outcomes("app.core.x", "skills.mine.kernel", "skills.app.kernel") == [
        "imported",
        "own",
        "sibling",
    ]


def test_every_import_line_works(server):
    names = [
        "tide-table",
        "class",
        "3d",
        "test",
        "json",
        "pytest",
        "skillyard",
        "skills",
        "潮汐",
    ]
    for name in names:
        server.put(quote(name), {"SKILL.md": document(name), **kernel(name)})
    printed = gated(f"""
        for name in {names!r} * 2:
            exec(host.load_skill(name)["import"])
            print(kernel.VALUE == name)
    """)
    assert printed.split() == ["True"] * 18
