"""Beside the real OpenAI4S and OpenDataSci."""

import json
import sys
import types
from pathlib import Path

import pytest
import skillyard
from conftest import document, provided, python, skillyard_command, write

ATTEMPT = """
import importlib, json
def names(module):
    try:
        return sorted(name for name in vars(importlib.import_module(module)) if not name.startswith("__"))
    except ImportError as error:
        return str(error)
print(json.dumps({module: names(module) for module in MODULES}))
"""


def test_every_kernel_that_imports_under_openai4s_imports_here(
    server, home, monkeypatch
):
    corpus = Path(provided("SKILLYARD_TEST_CORPUS"))
    folders = sorted(path.parent for path in corpus.rglob("kernel.py"))
    skillyard_command("push", corpus, "--scope", "project:lab")
    for builtin in server.api("GET", "/builtin/skills")["skills"]:
        if (corpus / builtin["name"]).exists():
            skillyard_command(
                "disable", f"builtin/{builtin['name']}", "--for", "tenant"
            )
    modules = [
        f"{group}{folder.name}.kernel"
        for folder in folders
        for group in ("", "skills.")
    ]
    attempt = f"MODULES = {modules!r}\n{ATTEMPT}"
    ours = "import skillyard\nhost = skillyard.Host('lab')\nhost.enable_imports()\n"
    imported = json.loads(python(ours + attempt))

    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(corpus.parent))
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        patch.setenv("OPENAI4S_TELEMETRY", "0")
        patch.setenv("OPENAI4S_DATA_DIR", str(home / "openai4s"))
        theirs = "from openai4s.skills_loader import SkillLoader\nexec(SkillLoader().bootstrap_code(), {})\n"
        expected = {
            module: it
            for module, it in json.loads(python(theirs + attempt)).items()
            if isinstance(it, list)
        }
    assert len(folders) == 22 and len(expected) >= 42
    assert {module: imported[module] for module in expected} == expected

    for kernel in home.glob(".cache/skillyard/folders-v1/*/*/kernel.py"):
        kernel.write_bytes(kernel.read_bytes() + b"\n")
    assert all(
        "was changed on disk" in it
        for it in json.loads(python(ours + attempt)).values()
    )


@pytest.fixture
def opendatasci(monkeypatch):
    """Its real classes. The package's own start-up needs every dependency of its agent."""
    libraries = f"{provided('SKILLYARD_TEST_LOADERS')}/python"
    monkeypatch.syspath_prepend(libraries)
    package = types.ModuleType("opendatasci")
    package.__path__ = [f"{libraries}/opendatasci"]
    sys.modules.setdefault("opendatasci", package)
    import opendatasci.skills as real

    return real


def test_opendatasci_accepts_the_store(server, host, home, opendatasci):
    from skillyard.opendatasci import RegistrySkillStore

    own = opendatasci.LocalSkillStore()
    replaced = next(
        name for name in own.list_skills() if name.startswith("deep_learning::")
    )
    files = {
        "wet-lab/COLLECTION.json": '{"id": "wet-lab", "prompt_line": "Assays."}',
        "wet-lab/manifest.md": "# At the bench\n\nNot wet-lab::assay-qc-old.\n",
        "wet-lab/assay-qc/SKILL.md": document("assay-qc"),
        "tides/SKILL.md": document("tides"),
        "override/SKILL.md": document(replaced, "Ours."),
    }
    skillyard_command("push", write(home / "source", files), "--scope", "project:lab")
    store = RegistrySkillStore(host)
    assert isinstance(store, opendatasci.BaseSkillStore)

    skills, domains = store.list_skills(), store.list_domains()
    assert {type(it) for it in skills.values()} == {opendatasci.Skill}
    assert {type(it) for it in domains.values()} == {opendatasci.SkillDomain}
    assert len(own.list_skills()) == 64
    assert {name: skills[name] for name in own.list_skills()} == {
        **own.list_skills(),
        replaced: store.load(replaced),
    }
    assert skills[replaced].content.endswith("Ours.")
    assert {name: domains[name] for name in own.list_domains()} == own.list_domains()
    assert store.load("wet-lab::assay-qc") == skills["wet-lab::assay-qc"]
    guide = store.load_domain("wet-lab").content
    assert (
        guide.startswith("# At the bench")
        and "- `wet-lab::assay-qc`: Use it for assay-qc." in guide
    )
    assert (
        store.load("nothing") is None
        and store.load("../x") is None
        and store.load_domain("nothing") is None
    )

    server.put("tides", {"SKILL.md": document("tides", "Newer.")})
    assert store.list_skills()["tides"].content.endswith("Newer.")
    server.api("DELETE", "/projects/lab/skills/tides")
    assert store.load("tides") is None
    empty = opendatasci.LocalSkillStore([], [])
    assert (
        replaced
        in RegistrySkillStore(skillyard.Host(scope="project:lab"), empty).list_skills()
    )
