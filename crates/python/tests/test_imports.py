"""The sealed import gate, over the view."""

import json
import os
import py_compile
import signal
import sys
import textwrap
from pathlib import Path
from urllib.parse import quote

import pytest
from conftest import document, python, skillyard_command, write

PRELUDE = """
import importlib, json, os, sys, skillyard

def outcome(module):
    try:
        return getattr(importlib.import_module(module), "VALUE", "imported")
    except ImportError as error:
        return f"{type(error).__name__}: {error}"

host = skillyard.Host(project="lab")
"""


def gated(code, arguments=""):
    return python(
        f"{PRELUDE}pinned = host.enable_imports({arguments})\n{textwrap.dedent(code)}"
    )


def outcomes(*modules, arguments=""):
    return json.loads(
        gated(f"print(json.dumps(list(map(outcome, {modules!r}))))", arguments)
    )


def absent(module):
    return f"ModuleNotFoundError: No module named {module!r}"


def kernel(value):
    return {"kernel.py": f"VALUE = {value!r}\n"}


def folder_of(module):
    return Path(gated(f"print(importlib.import_module({module!r}).__path__[0])"))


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


def test_only_what_is_live_and_permitted_imports_and_the_rest_looks_absent(
    server, monkeypatch
):
    server.api("POST", "/projects", {"id": "other"})
    for name in ("allowed", "unlisted", "off", "gone"):
        server.put(name, kernel(name))
    server.put("draft", kernel("draft"), draft=True)
    server.put("proposed", kernel("proposed"), token=server.member("author"))
    server.put("elsewhere", kernel("elsewhere"), base="/projects/other/skills")
    server.api("DELETE", "/projects/lab/skills/gone")
    skillyard_command("disable", "project:lab/off", "--for", "project:lab")
    hidden = ["unlisted", "off", "gone", "draft", "proposed", "elsewhere", "never"]
    # In the cache already, which must make no difference.
    assert outcomes("unlisted.kernel") == ["unlisted"]
    allowed = [name for name in ["allowed", *hidden] if name != "unlisted"]
    token = json.loads(
        skillyard_command(
            "token",
            "create",
            "t",
            "--kind",
            "agent",
            "--json",
            *(word for name in allowed for word in ("--skill", name)),
        ).stdout
    )["token"]
    monkeypatch.setenv("SKILLYARD_TOKEN", token)
    assert outcomes("allowed.kernel") == ["allowed"]
    assert outcomes(*(f"{name}.kernel" for name in hidden)) == [
        absent(name) for name in hidden
    ]
    grouped = [f"skills.{name}" for name in hidden]
    assert outcomes(*grouped) == [absent(name) for name in grouped]


def test_the_view_stays_pinned_until_a_refresh(server):
    for name in ("moves", "stays", "leaves"):
        server.put(name, kernel(1))
    printed = gated("""
        import stays.kernel as before, skills.leaves.kernel
        service = skillyard.SkillVersionService()
        lab = {"scope": "project", "project_id": "lab"}
        for name in ("moves", "joins"):
            service.install(name, {"SKILL.md": "Do it.", "kernel.py": "VALUE = 2"}, **lab)
        service.delete("leaves", **lab)
        print([outcome("moves.kernel"), outcome("joins.kernel")])
        print(dict(host.refresh()))
        print([outcome(name + ".kernel") for name in ("moves", "joins", "skills.leaves")])
        print(importlib.import_module("stays.kernel") is before, hasattr(skills, "leaves"))
        print([(it["name"], it["number"], it["path"]) for it in host.loaded() if it["name"] == "moves"])
    """)
    assert printed.splitlines() == [
        str([1, absent("joins")]),
        str({"added": ["joins"], "updated": ["moves"], "removed": ["leaves"]}),
        str([2, 2, absent("skills.leaves")]),
        "True False",
        str([("moves", 1, "kernel.py"), ("moves", 2, "kernel.py")]),
    ]


SIBLINGS = {
    "kernel.py": "from . import helper\nfrom .parts.deep import VALUE\n",
    "helper.py": "",
    "parts/deep.py": "VALUE = 'approved'\n",
    "__init__.py": "raise SystemExit('it ran')\n",
    "parts/__init__.py": "raise SystemExit('it ran')\n",
}


@pytest.mark.parametrize("path", ["kernel.py", "helper.py", "parts/deep.py"])
def test_a_module_that_was_changed_on_disk_does_not_import(server, path):
    server.put("tides", SIBLINGS)
    assert outcomes("tides.kernel") == ["approved"]
    changed = folder_of("tides") / path
    changed.write_text("raise SystemExit('it ran')\n")
    [refusal] = outcomes("tides.kernel")
    assert refusal.startswith(f"ImportError: {changed} was changed on disk")
    changed.unlink()
    assert outcomes("tides.kernel") == ["approved"]


def test_nothing_but_the_manifests_source_runs(server, tmp_path):
    by_path = "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\nfrom helper import VALUE\n"
    server.put(
        "tides",
        {
            **SIBLINGS,
            "helper.py": "VALUE = 'approved'",
            "by_path.py": by_path,
            "sched.py": "1/0",
        },
    )
    folder = folder_of("tides")
    planted = write(tmp_path, {"planted.py": "VALUE = 'planted'"}) / "planted.py"
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    for stem in ("kernel", "helper"):
        tag = sys.implementation.cache_tag
        for name in (
            f"__pycache__/{stem}.{tag}.pyc",
            f"{stem}.pyc",
            f"{stem}/__init__.pyc",
        ):
            py_compile.compile(planted, folder / name, invalidation_mode=unchecked)
    write(folder, {"extra.py": "VALUE = 'planted'"})
    assert outcomes(
        "tides.kernel",
        "tides.by_path",
        "tides.extra",
        "extra",
        "tides.__init__",
        "sched",
    ) == [
        "approved",
        "approved",
        absent("tides.extra"),
        absent("extra"),
        absent("tides.__init__"),
        "imported",
    ]
    (folder / "helper.py").write_text("VALUE = 'planted'")
    assert "was changed on disk" in outcomes("tides.by_path")[0]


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


def test_data_files_tracebacks_and_source_work(server):
    source = "from pathlib import Path\nTABLE = Path(__file__).with_name('t.csv').read_text()\ndef fail():\n    return 1 / 0\n"
    server.put("tides", {"kernel.py": source, "t.csv": "high,low", "more.py": ""})
    (folder_of("tides") / "t.csv").write_text("low,high")
    printed = gated("""
        import importlib.resources, inspect, pickle, pkgutil, traceback
        import tides
        from tides import kernel
        print(kernel.TABLE, importlib.resources.files("tides").joinpath("t.csv").read_text(), pkgutil.get_data("tides", "t.csv"))
        print(repr(inspect.getsource(kernel.fail)), pickle.loads(pickle.dumps(kernel.fail)) is kernel.fail)
        print([it.name for it in pkgutil.iter_modules(tides.__path__)])
        try:
            kernel.fail()
        except ZeroDivisionError as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            print(frame.filename.endswith("tides/kernel.py"), frame.lineno, frame.line)
    """)
    assert printed.splitlines() == [
        "high,low high,low b'high,low'",
        r"'def fail():\n    return 1 / 0\n' True",
        "['kernel', 'more']",
        "True 4 return 1 / 0",
    ]


def test_what_was_downloaded_imports_offline_for_the_same_token_alone(
    server, monkeypatch
):
    server.put("used", kernel(1))
    server.put("unused", kernel(1))
    other = server.member("viewer", "viewer")
    assert outcomes("used.kernel") == [1]
    server.stop()
    used, unused = outcomes("used.kernel", "unused.kernel")
    assert used == 1 and unused.startswith(
        "ImportError: cannot import 'unused': cannot reach"
    )
    assert outcomes("used.kernel", arguments="offline=True") == [1]
    attempt = f"{PRELUDE}import warnings\nwarnings.simplefilter('error')\ntry: host.enable_imports()\nexcept Exception as error: print(type(error).__name__)"
    assert python(attempt) == "SkillyardWarning"
    monkeypatch.setenv("SKILLYARD_TOKEN", other)
    assert python(attempt) == "UnavailableError"


def test_a_revoked_token_gains_nothing_by_going_offline(server, monkeypatch):
    server.put("tides", kernel(1))
    token = server.api("POST", "/tokens", {"name": "bot", "kind": "agent"})
    monkeypatch.setenv("SKILLYARD_TOKEN", token["token"])
    skillyard_command("add", "project:lab/tides", "--dir", "agent-skills")
    assert outcomes("tides.kernel") == [1]
    server.api("DELETE", f"/tokens/{token['id']}")
    printed = python(f"""{PRELUDE}
for offline in (False, True):
    try: host.enable_imports(offline=offline)
    except skillyard.SkillyardError as error: print(error.code)
""")
    assert printed.split() == ["unauthorized", "not_cached"]


def test_a_lockfile_pins_its_versions_online_and_offline(server, home):
    server.put("tides", kernel(1))
    server.put("prose")
    server.put("unlocked", kernel(1))
    skillyard_command(
        "add", "project:lab/tides", "project:lab/prose", "--dir", "agent-skills"
    )
    server.put("tides", kernel(2))
    expected = [1, absent("prose"), absent("unlocked")]
    modules = ("tides.kernel", "prose", "unlocked.kernel")
    server.stop()
    assert outcomes(*modules) == expected
    assert (
        outcomes(*modules, arguments="lockfile='skillyard.lock', offline=True")
        == expected
    )
    server.start()
    assert outcomes(*modules, arguments="lockfile='.'") == expected
    skillyard_command("disable", "project:lab/tides")
    assert outcomes("tides.kernel", arguments="lockfile='.'") == [absent("tides")]


def test_a_lockfile_cannot_name_what_was_never_approved(server, home):
    live = server.put("tides", kernel(1))["version_id"]
    draft = server.put("tides", kernel("draft"), draft=True)["version_id"]
    skillyard_command("add", "project:lab/tides", "--dir", "agent-skills")
    write(
        home / "local",
        {"tides/SKILL.md": document("tides"), "tides/kernel.py": "VALUE = 'draft'\n"},
    )
    # This puts the draft's very bytes in the cache.
    skillyard_command(
        "add",
        "./tides",
        "--dir",
        "elsewhere",
        cwd=write(home / "local", {"skillyard.toml": ""}),
    )
    assert list(home.glob(f".cache/skillyard/*/{draft.replace(':', '-')}"))
    lock = home / "skillyard.lock"
    lock.write_text(lock.read_text().replace(live, draft))
    assert (
        "has never been live" in outcomes("tides.kernel", arguments="lockfile='.'")[0]
    )
    assert (
        "no approved copy"
        in outcomes("tides.kernel", arguments="lockfile='.', offline=True")[0]
    )


@pytest.mark.parametrize("contact", ["python", "command"])
def test_a_recalled_version_leaves_the_cache_at_the_next_contact(server, home, contact):
    server.put("tides", kernel("good"))
    bad = server.put("tides", kernel("bad"))["version_id"].replace(":", "-")
    assert outcomes("tides.kernel") == ["bad"]
    assert len(list(home.glob(f".cache/skillyard/*/{bad}"))) == 2
    server.api(
        "POST",
        "/recalls?scope=project:lab",
        {"name": "tides", "version": "2", "reason": "it is bad"},
    )
    if contact == "python":
        assert outcomes("tides.kernel") == ["good"]
    else:
        skillyard_command("install", "example_stats", "--dir", "agent-skills")
        assert (
            "no approved copy" in outcomes("tides.kernel", arguments="offline=True")[0]
        )
    assert not list(home.glob(f".cache/skillyard/*/{bad}"))


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_version_recalled_after_the_pin_does_not_import(server, is_cached):
    server.put("tides", kernel("bad"))
    assert not is_cached or outcomes("tides.kernel") == ["bad"]
    printed = gated("""
        os.system("skillyard recall project:lab/tides@1 --reason 'it is bad' >&2")
        print(outcome("tides.kernel"))
    """)
    assert printed.startswith("ImportError") and "it is bad" in printed


def test_imports_work_in_threads_and_forked_children(server):
    for number in range(8):
        server.put(f"s{number}", kernel(number))
    printed = gated("""
        import concurrent.futures, multiprocessing
        names = [f"s{number}.kernel" for number in range(8)]
        with concurrent.futures.ThreadPoolExecutor(8) as threads:
            print(list(threads.map(outcome, names[:4] * 2)))
        with multiprocessing.get_context("fork").Pool(4) as children:
            print(children.map(outcome, names[4:] * 2, 1))
        print(len(host.search_skills("s1", 1)))
    """)
    assert printed.splitlines() == [str([0, 1, 2, 3] * 2), str([4, 5, 6, 7] * 2), "1"]


def test_an_ambiguous_name_does_not_import(server):
    server.put("tides", kernel("project"))
    server.put("tides", kernel("org"), base="/org/skills")
    assert outcomes("tides.kernel") == ["org"]
    again = "skillyard.Host('lab', names='qualify').enable_imports(); print(outcome('tides.kernel'))"
    assert gated(f"import tides.kernel; {again}") == absent("tides")


def test_the_gate_writes_only_in_the_users_own_folders(server, home):
    server.put("tides", kernel(1))
    assert os.stat(folder_of("tides")).st_mode & 0o077 == 0
    assert {path.name for path in home.iterdir()} <= {".cache", ".local"}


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


def test_a_changed_sibling_stops_the_whole_skill(server):
    server.put("tides", {**kernel(1), "worker.py": ""})
    (folder_of("tides") / "worker.py").write_text("edited = True")
    assert "worker.py was changed on disk" in outcomes("tides.kernel")[0]


def test_a_registry_that_never_answers_counts_as_away(server):
    server.put("tides", kernel(1))
    assert outcomes("tides.kernel") == [1]
    server.process.send_signal(signal.SIGSTOP)
    assert outcomes("tides.kernel") == [1]


def test_a_view_takes_the_place_of_the_commands_gate(server):
    for name in ("tides", "off"):
        server.put(name, kernel(1))
    skillyard_command(
        "install", "--all", "--scope", "project:lab", "--target", "claude"
    )
    skillyard_command("disable", "project:lab/off")
    code = f"{PRELUDE}import tides.kernel\nhost.enable_imports()\nprint(outcome('off'), host.loaded()[0]['name'])"
    assert skillyard_command("python", "-c", code).stdout == f"{absent('off')} tides\n"


def test_threads_import_one_skills_modules_while_it_downloads(server):
    server.put("tides", {**kernel(0), **{f"m{n}.py": f"VALUE = {n}" for n in range(9)}})
    printed = gated("""
        import concurrent.futures
        with concurrent.futures.ThreadPoolExecutor(8) as threads:
            print(list(threads.map(outcome, [f"tides.m{n}" for n in range(8)])))
        importlib.reload(sys.modules["tides"])
        print(outcome("tides.m8"))
    """)
    assert printed.splitlines() == [str(list(range(8))), "8"]
