"""`SkillVersionService`, which acts with its token's rights."""

import json

import pytest
import skillyard
from conftest import document, provided, python

LAB = {"scope": "project", "project_id": "lab"}
FILES = {
    "SKILL.md": document("assay-qc"),
    "kernel.py": "def accepted(x): return x >= 0.9\n",
}
NEWER = {**FILES, "limits.bin": b"\xff\x00"}


@pytest.fixture
def service(server):
    return skillyard.SkillVersionService()


@pytest.mark.parametrize("place", [{}, LAB])
def test_the_life_cycle(service, host, place):
    assert service.status("assay-qc", **place)["installed"] is False
    first = service.install("Assay QC", FILES, expected_active_version_id=None, **place)
    second = service.upgrade(
        "assay-qc", NEWER, expected_active_version_id=first["version_id"], **place
    )
    assert (second["previous_version_id"], second["scope_id"]) == (
        first["version_id"],
        place.get("project_id", ""),
    )
    assert host.skills.read_bytes("assay-qc", "limits.bin") == b"\xff\x00"
    assert service.upgrade("assay-qc", NEWER, **place)["changed"] is False
    assert (
        service.rollback("assay-qc", first["version_id"], **place)["manifest"]
        == first["manifest"]
    )
    assert service.delete("assay-qc", **place)["deleted"] is True
    assert service.status("assay-qc", **place)["active"] is False
    service.rollback("assay-qc", 1, **place)
    events = [it["event"] for it in service.history("assay-qc", **place)["events"]]
    assert events == ["rolled_back", "deleted", "rolled_back", "upgraded", "installed"]


def test_a_stale_expectation_changes_nothing(service):
    first = service.install("assay-qc", FILES)["version_id"]
    second = service.install("assay-qc", NEWER)["version_id"]
    for expected in (None, first):
        for change in (
            lambda **it: service.install("assay-qc", {**FILES, "a.md": "x"}, **it),
            lambda **it: service.rollback("assay-qc", first, **it),
            lambda **it: service.publish("assay-qc", **it),
            lambda **it: service.delete("assay-qc", **it),
        ):
            with pytest.raises(RuntimeError, match=second):
                change(expected_active_version_id=expected)
    assert service.status("assay-qc")["active_version_id"] == second


def test_publish_takes_only_the_callers_own_draft(server, service, host):
    live = service.install("assay-qc", FILES, **LAB)["version_id"]
    host.skills.edit("assay-qc", "kernel.py", "by_a_model = True")
    server.put(
        "assay-qc",
        {"kernel.py": "by_a_member = True"},
        token=server.member("author"),
        draft=True,
    )
    assert service.publish("assay-qc", **LAB)["version_id"] == live
    draft = service.install("assay-qc", NEWER, draft=True, **LAB)
    assert service.status("assay-qc", **LAB)["active_version_id"] == live
    assert service.publish("assay-qc", **LAB)["version_id"] == draft["version_id"]
    assert service.status("assay-qc", **LAB)["active_version_id"] == draft["version_id"]


def test_what_does_not_go_live_says_so(server, service):
    member = skillyard.SkillVersionService(token=server.member("author"))
    with pytest.warns(skillyard.SkillyardWarning, match="waits as proposal"):
        assert member.install("assay-qc", FILES, **LAB)["state"] == "proposed"
    broken = {**FILES, "kernel.py": "def f(:"}
    with pytest.warns(skillyard.SkillyardWarning, match="is a draft"):
        assert not service.install("assay-qc", broken, require_sidecar_gate=False)[
            "manifest"
        ]["sidecar"]["gate"]["ok"]
    with pytest.raises(skillyard.SkillyardError, match="kernel.py"):
        service.publish("assay-qc")
    first = service.install("assay-qc", FILES, **LAB)["version_id"]
    service.install("assay-qc", NEWER, **LAB)
    with pytest.raises(skillyard.AdminRequiredError):
        member.rollback("assay-qc", first, **LAB)
    assert (
        member.rollback("assay-qc", first, propose=True, **LAB)["state"] == "proposed"
    )


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({**FILES, "kernel.py": "return 1"}, {}, "kernel.py"),
        ({**FILES, "../up.md": ""}, {}, r"\.\."),
        ({"kernel.py": ""}, {}, "SKILL.md"),
        ({"SKILL.md": document("other")}, {}, "other"),
        ({**FILES, "big.txt": "x" * (11 << 20)}, {}, "big.txt"),
        (FILES, {"project_id": "lab"}, "go together"),
        (FILES, {"scope": "project"}, "go together"),
        (FILES, {"slug": "other"}, "slug"),
    ],
    ids=range(8),
)
def test_bad_input_names_its_cause(service, files, options, cause):
    with pytest.raises(ValueError, match=cause):
        service.install("assay-qc", files, **options)
    assert service.status("assay-qc")["installed"] is False


def test_one_script_gets_the_same_keys_from_openai4s(server, home, monkeypatch):
    script = f"""
        import json
        def keys(value, above=""):
            if isinstance(value, list):
                return {{key for item in value for key in keys(item, above)}}
            items = value.items() if isinstance(value, dict) else ()
            return {{key for name, it in items for key in [above + name, *keys(it if name != "metadata" else 0, above + name + ".")]}}
        service, files = SkillVersionService(), {FILES!r}
        results = {{"absent": service.status("assay-qc"), "install": service.install("assay-qc", files)}}
        results["upgrade"] = service.upgrade("assay-qc", {{**files, "a.md": "x"}})
        results["publish"] = service.publish("assay-qc", scope="personal")
        results["rollback"] = service.rollback("assay-qc", results["install"]["version_id"])
        results.update(history=service.history("assay-qc", limit=5), status=service.status("assay-qc"))
        results["delete"] = service.delete("assay-qc")
        print(json.dumps(sorted(keys(results))))
    """
    ours = json.loads(
        python("        from skillyard import SkillVersionService" + script)
    )
    monkeypatch.setenv("PYTHONPATH", provided("SKILLYARD_TEST_CORPUS") + "/..")
    for name, value in {
        "SKILLS_DIR": home / "none",
        "DATA_DIR": home / "data",
        "TELEMETRY": 0,
    }.items():
        monkeypatch.setenv(f"OPENAI4S_{name}", str(value))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    theirs = json.loads(
        python(
            "        from openai4s.skills_loader import SkillVersionService" + script
        )
    )
    assert len(theirs) > 100 and set(theirs) - set(ours) == set()


def test_publish_brings_back_nothing_that_was_turned_down_or_left_behind(
    server, service
):
    first = service.install("assay-qc", FILES)["version_id"]
    proposal = service.install("assay-qc", NEWER, propose=True)["proposal_id"]
    server.api("POST", f"/proposals/{proposal}/reject")
    assert service.publish("assay-qc")["version_id"] == first
    service.install("assay-qc", {**FILES, "a.md": "x"})
    service.install("assay-qc", {**FILES, "b.md": "x"}, draft=True)
    service.rollback("assay-qc", first)
    assert service.publish("assay-qc")["version_id"] == first
