"""Only the approved bytes run, and they work as any package does."""

import os
import py_compile
import sys

import pytest
from conftest import write
from gate import absent, folder_of, gated, kernel, outcomes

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


def test_the_gate_writes_only_in_the_users_own_folders(server, home):
    server.put("tides", kernel(1))
    assert os.stat(folder_of("tides")).st_mode & 0o077 == 0
    assert {path.name for path in home.iterdir()} <= {".cache", ".local"}


def test_a_changed_sibling_stops_the_whole_skill(server):
    server.put("tides", {**kernel(1), "worker.py": ""})
    (folder_of("tides") / "worker.py").write_text("edited = True")
    assert "worker.py was changed on disk" in outcomes("tides.kernel")[0]
