"""What a pin of the view admits, until a refresh or a recall."""

import json

import pytest
from conftest import skillyard_command
from gate import PRELUDE, absent, gated, kernel, outcomes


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


def test_a_view_takes_the_place_of_the_commands_gate(server):
    for name in ("tides", "off"):
        server.put(name, kernel(1))
    skillyard_command(
        "install", "--all", "--scope", "project:lab", "--target", "claude"
    )
    skillyard_command("disable", "project:lab/off")
    code = f"{PRELUDE}import tides.kernel\nhost.enable_imports()\nprint(outcome('off'), host.loaded()[0]['name'])"
    assert skillyard_command("python", "-c", code).stdout == f"{absent('off')} tides\n"
