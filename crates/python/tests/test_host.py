"""A model's handle: it reads, runs and proposes."""

import inspect
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import skillyard
from conftest import document, python, write


def test_it_searches_loads_and_prompts(server, host):
    body = "Read the tide table.\n" * 6000
    server.put(
        "tide-table",
        {
            "SKILL.md": document("tide-table", body, "Predicts high water."),
            "kernel.py": "",
        },
    )
    server.put(
        "manual",
        {
            "SKILL.md": "---\ndescription: High water.\ndisable-model-invocation: true\n---\nx"
        },
    )
    [hit] = host.search_skills("predict high water", limit=1)
    assert (hit["name"], hit["scope"], hit["readiness"]["state"]) == (
        "tide-table",
        "project:lab",
        "ready",
    )
    skill = host.load_skill("tide_table")
    assert (
        skill["content"]
        == document("tide-table", body, "Predicts high water.")
        == host.skills.read("tide-table")
    )
    assert skill["import"] == "from tide_table import kernel"
    assert host.skills.get("tide-table")["files"] == ["SKILL.md", "kernel.py"]
    assert "- tide-table: Predicts high water.\n" in host.system_context()
    assert len(host.system_context(budget=60, task="tides")) < len(
        host.system_context()
    )
    names = [it["name"] for it in host.skills.list()]
    assert "tide-table" in names and "manual" not in names
    assert repr(host) == f"Host(project='lab', url={server.url!r})"


def test_every_change_is_a_proposal_even_with_an_administrators_token(server, host):
    first = server.put("tides")["version_id"]
    live = server.put("tides", {"notes.md": "Spring tides."})["version_id"]
    changes = [
        lambda: host.skills.edit("tides", "notes.md", "Neap", old_string="Spring"),
        lambda: host.skills.publish("tides", {"SKILL.md": document("tides", "Anew.")}),
        lambda: host.skills.rollback("tides", first),
        lambda: host.skills.delete("tides"),
    ]
    for change in changes:
        result = change()
        assert (result["ok"], result["state"]) == (True, "proposed")
        [proposal] = server.proposals()
        assert (proposal["id"], proposal["author_kind"]) == (
            result["proposal_id"],
            "agent",
        )
        assert host.skills.status("tides")["active_version_id"] == live
    server.approve(result["proposal_id"])
    history = host.skills.history("tides", "project")
    assert [it["event"] for it in history["events"]] == [
        "deleted",
        "upgraded",
        "installed",
    ]
    assert '"python"' in json.dumps(server.api("GET", "/audit"))


def test_edits_add_up_in_one_proposal(server, host):
    host.skills.edit("tides", "SKILL.md", document("tides"))
    host.skills.edit("tides", "kernel.py", "LEVEL = 1\n")
    last = skillyard.Host("lab").skills.edit("tides", "kernel.py", "2", old_string="1")
    assert (last["mode"], last["scope"]) == ("replace", "project:lab")
    published = host.skills.publish("tides")
    assert (published["version_id"], published["proposal_id"]) == (
        last["version_id"],
        last["proposal_id"],
    )
    [proposal] = server.proposals()
    with pytest.raises(skillyard.NotFoundError):
        host.load_skill("tides")
    server.approve(proposal["id"])
    assert host.skills.read("tides", "kernel.py") == "LEVEL = 2\n"


def test_edits_build_on_nobody_elses_proposal(server, host):
    server.put("tides")
    skillyard.Host("lab", token=server.member("author")).skills.edit(
        "tides", "theirs.md", "x"
    )
    server.put("tides", {"persons.md": "x"}, propose=True)
    server.approve(host.skills.edit("tides", "own.md", "x")["proposal_id"])
    assert host.skills.get("tides")["files"] == ["SKILL.md", "own.md"]


def test_a_script_runs_as_a_black_box(server, host, home):
    script = "import os, sys\nprint(sys.argv[1:], sys.prefix, os.getcwd(), 'SKILLYARD_TOKEN' in os.environ)\nprint('x' * 99999, file=sys.stderr)\nsys.exit(3)"
    server.put("tides", {"scripts/show.py": script, "scripts/hang.sh": "sleep 60"})
    ran = host.skills.run("tides", "scripts/show.py", ["a b; c", home])
    assert ran["stdout"] == f"{['a b; c', str(home)]} {sys.prefix} {home} False\n"
    assert (ran["exit_code"], len(ran["stderr"]), ran["truncated"]) == (
        3,
        100000,
        False,
    )
    hung = host.skills.run("tides", "scripts/hang.sh", timeout=1)
    assert (hung["exit_code"], hung["timed_out"]) == (None, True)


@pytest.mark.parametrize(
    ("call", "kinds", "code"),
    [
        (
            lambda host: host.load_skill("tide"),
            (skillyard.NotFoundError, KeyError),
            "skill_not_found",
        ),
        (
            lambda host: host.skills.read("tides", "../x"),
            (skillyard.NotFoundError,),
            "not_found",
        ),
        (
            lambda host: host.load_skill("a/b/c"),
            (skillyard.InvalidError, ValueError),
            "invalid",
        ),
        (
            lambda host: host.skills.edit("tides", "SKILL.md", "x", "absent"),
            (ValueError,),
            "invalid",
        ),
        (
            lambda host: host.skills.edit("tides", "kernel.py", "def f(:"),
            (ValueError,),
            "kernel_invalid",
        ),
        (
            lambda host: host.skills.delete("example_stats"),
            (skillyard.ReadOnlyError, PermissionError),
            "skill_read_only",
        ),
        (lambda host: host.refresh(), (skillyard.InvalidError,), "usage"),
        (lambda host: skillyard.Host("no such"), (skillyard.InvalidError,), "invalid"),
        (
            lambda host: skillyard.Host("other").skills.list(),
            (skillyard.NotFoundError,),
            "not_found",
        ),
        (
            lambda host: skillyard.Host(token="t" * 40).skills.list(),
            (skillyard.UnauthorizedError,),
            "unauthorized",
        ),
        (
            lambda host: skillyard.Host(url="http://127.0.0.1:1"),
            (skillyard.UnauthorizedError,),
            "not_signed_in",
        ),
    ],
)
def test_errors_match_their_codes(server, host, call, kinds, code):
    server.put("tides")
    with pytest.raises(skillyard.SkillyardError) as raised:
        call(host)
    error = pickle.loads(pickle.dumps(raised.value))
    assert all(isinstance(error, kind) for kind in kinds), repr(error)
    assert error.code == code and str(error) == raised.value.args[0]


def test_a_call_releases_the_gil_and_yields_to_ctrl_c(server, silent):
    printed = python(f"""
        import os, signal, threading, time, skillyard
        host = skillyard.Host(url={silent!r}, token="t" * 40)
        # A job in the background starts with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # It gets its turn only if the call lets go of the GIL.
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            host.search_skills("tides")
        except KeyboardInterrupt:
            print("interrupted")
    """)
    assert printed == "interrupted"


def test_results_print_well_and_a_skills_text_stays_text(server, host):
    server.put(
        "tides",
        {
            "SKILL.md": document(
                "tides", "<script>x</script>", "Tides <img src=x> & more."
            )
        },
    )
    hits, skill = host.search_skills("tides", 1), host.load_skill("tides")
    head, row = repr(hits).splitlines()
    assert head.split() == ["name", "scope", "score", "description"] and row.startswith(
        "tides  project:lab"
    )
    for html in (hits._repr_html_(), skill._repr_html_()):
        assert (
            "&lt;img src=x&gt; &amp; more" in html
            and "<img" not in html
            and "<script" not in html
        )
    assert eval(repr(skill)) == skill == json.loads(json.dumps(skill))


def test_tools_are_plain_functions_with_schemas(server, host, home):
    server.put("tides", {"hello.sh": "echo hello $1"})
    tools = {tool.__name__: tool for tool in host.tools()}
    assert "run_job" not in tools
    for tool in tools.values():
        parameters = inspect.signature(tool).parameters
        required = [name for name, it in parameters.items() if it.default is it.empty]
        assert (set(parameters), required) == (
            set(tool.parameters["properties"]),
            tool.parameters.get("required", []),
        )
        assert (
            tool.__doc__.startswith(tool.description)
            and tool.parameters["type"] == "object"
        )
    assert tools["search_skills"].__annotations__["limit"] == int | None
    assert json.loads(tools["search_skills"]("tides", limit=None))[0]["name"] == "tides"
    assert "hello you" in tools["run_skill_script"](
        name="tides", path="hello.sh", argv=["you"]
    )
    assert (
        "tides" in tools["load_skill"](name="tide")
        and "missing field" in tools["load_skill"]()
    )
    assert (
        json.loads(tools["edit_skill"](name="tides", path="a.md", content="x"))["state"]
        == "proposed"
    )


def test_a_folder_is_proposed_with_its_exec_bits(server, host, home):
    folder = write(
        home / "tides",
        {"SKILL.md": document("tides"), "run.sh": "true", ".DS_Store": ""},
    )
    (folder / "run.sh").chmod(0o755)
    files = host.skills.publish("tides", folder)["manifest"]["files"]
    assert [(it["path"], it["executable"]) for it in files] == [
        ("SKILL.md", False),
        ("run.sh", True),
    ]


def test_edits_that_race_all_arrive(server, host):
    server.put("tides")
    paths = [f"{number}.md" for number in range(6)]
    with ThreadPoolExecutor(6) as threads:
        list(
            threads.map(
                lambda it: skillyard.Host("lab").skills.edit("tides", it, it), paths
            )
        )
    [proposal] = server.proposals()
    server.approve(proposal["id"])
    assert host.skills.get("tides")["files"] == [*paths, "SKILL.md"]


def test_edits_that_were_undone_rejected_or_overtaken_are_gone(server, host):
    server.put("tides", {"a.md": "one"})
    for end in (
        lambda id: host.skills.edit("tides", "a.md", "one"),
        lambda id: server.api("POST", f"/proposals/{id}/reject"),
        lambda id: server.put("tides", {"a.md": "three"}),
    ):
        end(host.skills.edit("tides", "a.md", "two")["proposal_id"])
        assert server.proposals() == []
        with pytest.raises(skillyard.NotFoundError, match="no draft"):
            host.skills.publish("tides")


def test_a_skill_that_is_not_live_has_a_history_at_home(server, host):
    host.skills.edit("tides", "SKILL.md", document("tides"))
    assert host.skills.status("tides")["active"] is False
    assert len(host.skills.history("tides")["versions"]) == 1


def test_a_script_imports_its_own_kernel(server, host):
    server.put(
        "tide-table",
        {
            "kernel.py": "V = 7",
            "scripts/a.py": "from tide_table.kernel import V; print(V)",
        },
    )
    assert host.skills.run("tide-table", "scripts/a.py")["stdout"] == "7\n"
