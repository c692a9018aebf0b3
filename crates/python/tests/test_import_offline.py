"""Imports from the cache and from a lockfile."""

import signal

from conftest import document, python, skillyard_command, write
from gate import PRELUDE, absent, kernel, outcomes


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


def test_a_registry_that_never_answers_counts_as_away(server):
    server.put("tides", kernel(1))
    assert outcomes("tides.kernel") == [1]
    server.process.send_signal(signal.SIGSTOP)
    assert outcomes("tides.kernel") == [1]
