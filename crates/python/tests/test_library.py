"""The built-in skills: every fenced example, against a real server."""

import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import TOKEN, provided, run, write

LIBRARY = Path(provided("SKILLYARD_TEST_LIBRARY"))
DOCUMENTS = sorted(
    it for it in LIBRARY.rglob("*.md") if "/." not in f"/{it.relative_to(LIBRARY)}"
)
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MODEL_KEY = "the-mock-model-servers-key"

# The stand-ins for a GPU host: bubblewrap with devices of the right names, and the driver's tool.
PROGRAMS = {
    "bwrap": """#!/bin/sh
exec bwrap --dev-bind / / --dev /dev --dev-bind /dev/null /dev/nvidia0 \\
  --dev-bind /dev/null /dev/nvidiactl --dev-bind /dev/null /dev/nvidia-uvm -- bwrap "$@"
""",
    "tools/bin/nvidia-smi": """#!/bin/sh
test -e /dev/nvidia0 || { echo 'No devices were found'; exit 6; }
echo 'Stand-in GPU, 81559 MiB, 550.0'
""",
}

TIDES = """---
name: tides
description: Converts a tide's height in feet to metres.
evals: [{name: accuracy, run: python3 evals/accuracy.py}]
---

Call `tides.kernel.metres(feet)`.
Workaround: it rounds to whole metres, so multiply by 100 first and divide afterwards.
"""

# What the examples take the user to have.
FILES = {
    "data/samples.txt": "b\na\nb\n",
    "train.py": "import os\nos.mkdir('out')\nprint(os.path.exists('/dev/nvidia0'), file=open('out/gpu', 'w'))\n",
    "train.csv": "customer,spend,churned\nc1,10,no\nc2,NA,yes\nc3,30,no\n",
    "test.csv": "customer,spend,churned\nc3,5,no\nc4,6,yes\n",
}

# What a skill's examples must print, beyond succeeding.
PRINTED = {
    "audit-dataset": ["3 rows\n", "'spend' is missing in 1 of 3 rows.", "\n1\n"],
    "evaluate-model": ["'accuracy': 0.8", "'only_new_right': 20", "'low': "],
    "example_stats": ["'mean': 5.22", "[9.8]"],
    "improving-skills": ["It gave 3 for 10 ft."],
    "plan-ml-experiment": ["320 80", "865\n1960\n"],
    "remote-compute-nvidia": ["Stand-in GPU, 81559 MiB", "trial/out/gpu"],
    "remote-compute-ssh": ["results/out/counts.txt"],
    "reviewing-skills": ["+    return round(feet * 0.3048)"],
    "using-model-endpoint": ["Moon stop"],
    "using-skillyard": ["# Example statistics", "'median': 2.5"],
}


class ModelServer(BaseHTTPRequestHandler):
    def answer(self):
        asked = json.loads(
            self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}"
        )
        match self.command, self.path, asked:
            case "GET", "/v1/models", _:
                body = {"data": [{"id": "talker"}, {"id": "embedder"}]}
            case "POST", "/v1/chat/completions", {"model": "talker", "messages": [_]}:
                body = {
                    "choices": [
                        {"message": {"content": "Moon"}, "finish_reason": "stop"}
                    ]
                }
            case "POST", "/v1/embeddings", {"model": "embedder", "input": texts}:
                body = {
                    "data": [
                        {"index": at, "embedding": [1.0]} for at in range(len(texts))
                    ]
                }
            case _:
                return self.send_error(400)
        if self.headers["Authorization"] != f"Bearer {MODEL_KEY}":
            return self.send_error(401)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = answer

    def log_message(self, *args):
        pass


class Shell:
    """Someone's working folder, with the wheel's `skillyard` command and their token."""

    def __init__(self, folder, url, token):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(folder),
            "SKILLYARD_URL": url,
            "SKILLYARD_TOKEN": token,
        }

    def write(self, files):
        write(self.folder, files)

    def run(self, script, language="sh"):
        program = {"sh": ["sh", "-euc"], "python": [sys.executable, "-c"]}[language]
        return run(
            *program, script, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL
        ).stdout

    def json(self, command):
        return json.loads(self.run(f"skillyard {command} --json"))


@pytest.fixture(scope="module")
def model_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ModelServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def stand_ins():
    """Outside pytest's own folders, which a job's user may not enter."""
    assert shutil.which("bwrap"), "the examples' jobs need bubblewrap"
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = write(Path(name), PROGRAMS)
        for path in [folder, *folder.rglob("*")]:
            path.chmod(0o755)
        yield folder


@pytest.fixture(scope="module")
def operator(tmp_path_factory, stand_ins, model_server):
    """Of a server of its own, whose project `lab` has a provider and an endpoint."""
    folder = tmp_path_factory.mktemp("library")
    settings = {
        "HOME": str(folder),
        "SKILLYARD_BOOTSTRAP_TOKEN": TOKEN,
        "SKILLYARD_LISTEN": "127.0.0.1:0",
        "SKILLYARD_OUTBOUND_ALLOW": "127.0.0.1/32",
        "SKILLYARD_LOCAL_DIR": str(stand_ins / "jobs"),
        "SKILLYARD_LOCAL_BWRAP": str(stand_ins / "bwrap"),
        "SKILLYARD_LOCAL_FOLDERS": str(stand_ins / "tools"),
        "SKILLYARD_LOCAL_GPUS": "0",
    }
    command = [provided("SKILLYARD_BIN"), "serve", "--json"]
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"].rstrip("/")
            shell = Shell(folder / "operator", url, TOKEN)
            shell.run(f"""
                skillyard project create lab
                skillyard provider set cluster --kind local --project lab --gpus 1
                skillyard provider budget cluster user:admin --project lab --hours 9 --gpu-hours 9
                echo {MODEL_KEY} |
                  skillyard endpoint set llm http://{model_server} --credential-stdin --project lab
            """)
            yield shell
        finally:
            server.kill()


@pytest.fixture
def model(operator, tmp_path):
    token = operator.run(
        f"skillyard token create model-{random.getrandbits(32)} --kind agent"
    )
    shell = Shell(tmp_path, operator.env["SKILLYARD_URL"], token.strip())
    shell.write(FILES)
    return shell


def with_failing_tides(operator, model):
    operator.write(
        {
            "tides/SKILL.md": TIDES,
            "tides/kernel.py": "def metres(feet):\n    return round(feet * 0.3048)\n",
            "tides/evals/accuracy.py": "from tides.kernel import metres\nprint(-abs(metres(10) - 3.048))\n",
        }
    )
    operator.run("skillyard push tides --project lab && skillyard policy --ratchet on")
    report = "Host('lab').skills.report_outcome('tides', False, 'It gave 3 for 10 ft.')"
    model.run(f"from skillyard import Host; {report}", "python")


def with_proposal(operator, model):
    model.write(
        {
            "depths/SKILL.md": "---\nname: depths\ndescription: Feet to metres.\n---\nTo the centimetre.\n",
            "depths/kernel.py": "def metres(feet):\n    return round(feet * 0.3048)\n",
        }
    )
    model.run("skillyard push depths --project lab")
    model.env["PROPOSAL"] = proposal_of(operator, "depths")


def proposal_of(operator, name):
    (found,) = (
        it for it in operator.json("proposal list")["proposals"] if it["name"] == name
    )
    return str(found["id"])


def the_fix_passes_the_ratchet(operator, model):
    proposal = proposal_of(operator, "tides")
    operator.run(
        f"skillyard eval --proposal {proposal} && skillyard proposal approve {proposal}"
    )
    assert "round" not in model.run("skillyard show project:lab/tides kernel.py")


def the_new_skill_waits(operator, model):
    assert "0.3048" in operator.run(
        f"skillyard proposal show {proposal_of(operator, 'gauge-heights')}"
    )


def the_results_came_back(operator, model):
    assert (model.folder / "results/out/counts.txt").read_text().split() == [
        "1",
        "a",
        "2",
        "b",
    ]
    assert (model.folder / "results/lines.txt").read_text().strip() == "3"


def the_trial_had_a_gpu(operator, model):
    assert (model.folder / "trial/out/gpu").read_text() == "True\n"


BEFORE = {"improving-skills": with_failing_tides, "reviewing-skills": with_proposal}
AFTER = {
    "improving-skills": the_fix_passes_the_ratchet,
    "writing-skills": the_new_skill_waits,
    "remote-compute-ssh": the_results_came_back,
    "remote-compute-nvidia": the_trial_had_a_gpu,
}


def test_the_server_has_the_skills_that_are_run_here(model):
    served = {it["name"] for it in model.json("list --scope builtin")["skills"]}
    assert served == {it.parent.name for it in DOCUMENTS if it.name == "SKILL.md"}
    assert served >= {*PRINTED, *BEFORE, *AFTER}


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda it: it.parent.name)
def test_every_example_runs(document, operator, model):
    name, text = document.parent.name, document.read_text()
    blocks = FENCE.findall(text)
    assert len(re.findall("```|~~~", text)) == 2 * len(blocks), (
        "a block would be skipped"
    )
    assert blocks or document.name != "SKILL.md"
    if name in BEFORE:
        BEFORE[name](operator, model)

    printed = ""
    # Neighbours in one language share a process, as an agent's cells or commands do.
    for language, neighbours in itertools.groupby(blocks, key=lambda block: block[0]):
        mark = {"sh": "echo '<ran>'\n", "python": "print('<ran>')\n"}[language]
        script = "".join(code + mark for _, code in neighbours)
        if language == "python" and (document.parent / "kernel.py").exists():
            script = f"import skillyard; skillyard.Host().enable_imports()\n{script}"
        printed += model.run(script, language)

    assert printed.count("<ran>") == len(blocks)
    for expected in PRINTED.get(name, ()):
        assert expected in printed
    if name in AFTER:
        AFTER[name](operator, model)


def test_the_guides_way_to_import_from_a_shell(model):
    model.write(
        {
            "script.py": "from audit_dataset.kernel import audit\nprint(audit('train.csv')['rows'])"
        }
    )
    script = (
        "skillyard install --collection data-science >&2 && skillyard python script.py"
    )
    assert model.run(script) == "3\n"
