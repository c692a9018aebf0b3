"""The `skillyard` command that the wheel installs, and `skillyard python`."""

import signal
import subprocess
import sys

import pytest
import skillyard
from conftest import COMMAND, provided, run, skillyard_command, write

KERNEL = {
    "kernel.py": "from .helper import VALUE\n",
    "helper.py": "VALUE = 'approved'\n",
    "__init__.py": "1/0",
    "run.py": "from helper import VALUE; print(VALUE)",
}
PRINT = "from tide_table.kernel import VALUE; print(VALUE)"


@pytest.fixture(params=["wheel", "binary"])
def gated(request, server):
    """`skillyard python`, from the wheel, and from the binary with a Python that lacks the package."""
    server.put("tide-table", KERNEL)
    skillyard_command("install", "project:lab/tide-table", "--target", "claude")
    server.stop()
    bare = [provided("SKILLYARD_BIN"), "python", "--python", sys._base_executable]
    start = [COMMAND, "python"] if request.param == "wheel" else bare
    return lambda *arguments, **options: run(*start, *arguments, **options)


def test_the_command_is_the_client(server):
    assert (
        skillyard_command("--version").stdout == f"skillyard {skillyard.__version__}\n"
    )
    assert "admin" in run(sys.executable, "-m", "skillyard", "whoami").stdout
    assert "nothing" in skillyard_command("show", "nothing", status=1).stderr
    assert "the client alone" in skillyard_command("serve", status=2).stderr


def test_hooks_name_the_command_and_not_python(server, home):
    skillyard_command("git-credential", "setup")
    assert COMMAND in (home / ".gitconfig").read_text()


def test_ctrl_c_ends_the_command(silent, monkeypatch):
    monkeypatch.setenv("SKILLYARD_TOKEN", "t" * 40)
    with subprocess.Popen([COMMAND, "list", "--url", silent]) as command:
        with pytest.raises(subprocess.TimeoutExpired):
            command.wait(1)
        command.send_signal(signal.SIGINT)
        assert command.wait(30) == -signal.SIGINT


def test_python_runs_in_every_form_with_installed_skills(gated, home):
    child = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {PRINT!r}])"
    write(home, {"job.py": f"import sys\n{PRINT}\nprint(sys.argv[1:])\nsys.exit(7)"})
    assert gated("-c", PRINT).stdout == "approved\n"
    assert gated(input=PRINT).stdout == "approved\n"
    assert gated("-c", child).stdout == "approved\n"
    for start in (["job.py"], ["-m", "job"]):
        assert (
            gated(*start, "--json", "-q", status=7).stdout
            == "approved\n['--json', '-q']\n"
        )
    assert gated(".claude/skills/tide-table/run.py").stdout == "approved\n"
    assert gated("-m", "tide_table.kernel").stdout == ""
    assert not list(home.glob(".claude/**/__pycache__"))


def test_python_refuses_what_was_edited_or_not_installed(gated, home):
    skills = home / ".claude/skills"
    write(
        skills,
        {
            "foreign/SKILL.md": "",
            "foreign/kernel.py": "",
            "tide-table/helper.py": "VALUE = 0",
        },
    )
    assert (
        "No module named 'foreign'"
        in gated("-c", "import foreign.kernel", status=1).stderr
    )
    by_folder = "import importlib; importlib.import_module('tide-table.kernel')"
    for code, folder in [
        (PRINT, home),
        (by_folder, skills),
        ("import helper", skills / "tide-table"),
    ]:
        refusal = gated("-c", code, status=1, cwd=folder).stderr
        assert (
            "helper.py was changed on disk" in refusal
            and "skillyard update --force" in refusal
        )


def test_python_keeps_the_users_path_and_sitecustomize(gated, home, monkeypatch):
    monkeypatch.setenv(
        "PYTHONPATH", str(write(home / "site", {"sitecustomize.py": "print('own')"}))
    )
    assert gated("-c", PRINT).stdout == "own\napproved\n"


def test_python_prefers_the_projects_version(server, home):
    server.put("tide-table", KERNEL)
    skillyard_command("install", "project:lab/tide-table", "--target", "claude")
    server.put("tide-table", {**KERNEL, "helper.py": "VALUE = 'newer'"})
    project = write(home / "work", {"notes/today.txt": ""})
    skillyard_command(
        "add", "project:lab/tide-table", "--dir", "agent-skills", cwd=project
    )
    assert (
        skillyard_command("python", "-c", PRINT, cwd=project / "notes").stdout
        == "newer\n"
    )
    assert (
        skillyard_command(
            "python", "--target", "claude", "-c", PRINT, cwd=project
        ).stdout
        == "approved\n"
    )
    assert (
        "cannot run `nope`"
        in skillyard_command("python", "--python", "nope", status=1).stderr
    )
