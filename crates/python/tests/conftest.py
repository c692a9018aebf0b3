"""A real server and an empty home folder for each test."""

import json
import os
import socket
import subprocess
import sys
import textwrap
import urllib.error
import urllib.request
from pathlib import Path

import pytest

TOKEN = "the-first-token-of-a-server-under-test"
# What the wheel installed beside this interpreter.
COMMAND = str(Path(sys.executable).with_name("skillyard"))


def provided(name):
    assert name in os.environ, f"{name} is not set; run `make test-python`"
    return os.environ[name]


def document(name, body="Do it.\n", description=None):
    return f"---\nname: {name}\ndescription: {description or f'Use it for {name}.'}\n---\n{body}"


class Server:
    """A registry with the project `lab`. Its methods act as `admin` unless given a token."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.url, self.token = folder, None, TOKEN
        self.start()
        self.api("POST", "/projects", {"id": "lab"})

    def start(self):
        """After `stop`, on the same address."""
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "SKILLYARD_BOOTSTRAP_TOKEN": TOKEN,
            "SKILLYARD_LISTEN": (self.url or "127.0.0.1:0").removeprefix("http://"),
            "SKILLYARD_OUTBOUND_ALLOW": "127.0.0.1/32",
        }
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [provided("SKILLYARD_BIN"), "serve", "--json"],
                env=environment,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        greeting = self.process.stdout.readline()
        assert greeting, (self.folder / "log").read_text()
        self.url = json.loads(greeting)["url"].rstrip("/")

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def api(self, method, path, body=None, token=None):
        headers = {
            "Authorization": f"Bearer {token or self.token}",
            "Content-Type": "application/json",
        }
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            f"{self.url}/api/v1{path}", data, headers, method=method
        )
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as answer:
                return json.loads(answer.read() or "null")
        except urllib.error.HTTPError as error:
            with error:
                raise AssertionError(
                    f"{method} {path}: {error.read().decode()}"
                ) from None

    def put(self, name, files=None, base="/projects/lab/skills", token=None, **options):
        """Publishes these files, with a `SKILL.md` unless they have one."""
        files = {"SKILL.md": document(name), **(files or {})}
        return self.api("PUT", f"{base}/{name}", {"files": files, **options}, token)

    def member(self, user, role="member"):
        """The token of a new user in `lab`."""
        token = self.api("POST", "/users", {"id": user})["token"]
        self.api("PUT", f"/projects/lab/members/{user}", {"role": role})
        return token

    def proposals(self):
        return self.api("GET", "/proposals")["proposals"]

    def approve(self, proposal_id):
        self.api("POST", f"/proposals/{proposal_id}/approve")


def run(*command, status=0, **options):
    done = subprocess.run(
        command, check=False, capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, (
        f"{command}: {done.returncode}\n{done.stdout}\n{done.stderr}"
    )
    return done


def skillyard_command(*arguments, **options):
    return run(COMMAND, *map(str, arguments), **options)


def python(code, **options):
    """Runs code in a fresh interpreter, since imports are a process's own. Gives what it printed."""
    return run(sys.executable, "-c", textwrap.dedent(code), **options).stdout.strip()


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The working folder and the home folder, with this environment's programs first on PATH."""
    for name in list(os.environ):
        is_given = name.startswith("SKILLYARD_TEST_") or name == "SKILLYARD_BIN"
        if (
            name.startswith(("SKILLYARD_", "XDG_", "PYTHON", "CLAUDE", "CODEX"))
            and not is_given
        ):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def server(tmp_path, monkeypatch):
    """`SKILLYARD_URL` and `SKILLYARD_TOKEN` name it and its administrator."""
    server = Server(tmp_path / "server")
    monkeypatch.setenv("SKILLYARD_URL", server.url)
    monkeypatch.setenv("SKILLYARD_TOKEN", server.token)
    yield server
    server.stop()


@pytest.fixture
def host(server):
    import skillyard

    return skillyard.Host(project="lab")


@pytest.fixture
def silent():
    """The URL of a listener that never answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
