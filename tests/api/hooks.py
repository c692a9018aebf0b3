"""Puts real objects into most generated requests, so that the rest of each reaches its handler."""

import functools
import itertools
import os
import random

import requests
import schemathesis

API = os.environ["SKILLYARD_URL"] + "/api/v1"
ADMIN = {"Authorization": "Bearer " + os.environ["SKILLYARD_TOKEN"]}
LAB = "/projects/lab/skills"
# The share of known fields that get a real value; the others stay as generated.
REAL_SHARE = 0.9

chance = random.Random(1)
numbers = itertools.count()


def call(method, path, body=None):
    answer = requests.request(method, API + path, json=body, headers=ADMIN, timeout=60)
    assert answer.ok, f"{method} {path}: {answer.text}"
    return answer.json()


def fresh():
    return f"n{next(numbers)}"


@functools.cache
def furnish():
    call("POST", "/projects", {"id": "lab"})
    call("POST", "/agents", {"id": "bot", "project": "lab"})
    call("POST", "/tenants", {"id": "other", "admin": "admin"})
    return call("POST", "/tokens", {"name": "scim", "kind": "scim"})["token"]


class Things:
    """What one operation acts on. Each is made on first use, since another may have deleted its own."""

    def __init__(self, path):
        self.path = path

    @functools.cached_property
    def skill(self):
        bases = {
            "/api/v1/skills": "/skills",
            "/clawhub/personal": "/skills",
            "/api/v1/org": "/org/skills",
            "/clawhub/org": "/org/skills",
            "/api/v1/agents/": "/agents/bot/skills",
        }
        base = next(
            (base for start, base in bases.items() if self.path.startswith(start)), LAB
        )
        name = fresh()
        for text in ["One", "Two"]:
            made = call(
                "PUT", f"{base}/{name}", {"files": {"SKILL.md": f"{text} of {name}"}}
            )
        call("PUT", f"{base}/{name}/tags/stable", {"version_id": "2"})
        self.version_id = made["version_id"]
        return name

    @functools.cached_property
    def user(self):
        name = fresh()
        call("POST", "/users", {"id": name})
        call("PUT", f"/projects/lab/members/{name}", {"role": "member"})
        return name

    @functools.cached_property
    def link(self):
        return call("POST", "/links", {"scope": "project:lab"})

    @functools.cached_property
    def proposal(self):
        name = fresh()
        body = {"files": {"SKILL.md": name}, "propose": True}
        return call("PUT", f"{LAB}/{name}", body)["proposal_id"]

    @functools.cached_property
    def id(self):
        kind = self.path.split("/")[3]
        if kind == "proposals":
            return self.proposal
        if kind in ("users", "Users"):
            return self.user
        if kind == "links":
            return self.link["id"]
        if kind == "tokens":
            return call("POST", "/tokens", {"name": "t", "kind": "agent"})["id"]
        if kind == "mirrors":
            name = fresh()
            call("PUT", f"/mirrors/{name}", {"source": "git+https://git.invalid/a.git"})
            return name
        return fresh()

    @functools.cached_property
    def name(self):
        if "/secrets/" in self.path:
            call("PUT", "/projects/lab/secrets/KEY", {"value": "long enough"})
            return "KEY"
        return "example_stats" if "/builtin/" in self.path else self.skill

    def real(self, field, place):
        """None for a field of free text, or of a kind that nothing here makes."""
        constant = {
            "project": "lab",
            "projects": "lab",
            "agent": "bot",
            "scope": "project:lab",
            "scopes": "project:lab",
            "needed_in": "project:lab",
            "level": "tenant",
            "version": "1",
            "tag": "stable",
            "path": "SKILL.md",
            "repository": "project-lab.git",
            "service": "git-upload-pack",
            "url": "https://receiver.invalid/",
            "issuer": "https://issuer.invalid",
            "source": "git+https://git.invalid/a.git",
            # Whatever is done to a tenant by name must not lock the caller out.
            "tenant": "default" if self.path.startswith("/auth/") else "other",
        }
        if field in constant:
            return constant[field]
        if field == "machine":
            return "0" * 32
        if field in ("endpoint", "admin") or (field, place) == ("id", "body"):
            return fresh()
        if field in ("from", "to"):
            ends = {"diff": "1", "promote": "org", "rename": fresh()}
            return ends.get(self.path.rsplit("/")[-1]) or Things(self.path).user
        if field == "version_id":
            return self.skill and self.version_id
        if field == "link":
            return self.link["url"].split("/links/")[1].split("/")[0]
        # A token's name, for one, is free text.
        if field == "name" and self.path.split("/")[-1] in ("tokens", "trusts"):
            return None
        own = {
            "id": "id",
            "name": "name",
            "slug": "skill",
            "skill": "skill",
            "skills": "skill",
            "user": "user",
            "account": "user",
            "ids": "proposal",
            "proposal": "proposal",
        }
        return getattr(self, own[field]) if field in own else None

    def filled(self, value, place, field=None):
        if (
            field == "files"
            and isinstance(value, dict)
            and chance.random() < REAL_SHARE
        ):
            return {"SKILL.md": "Text " + "".join(map(str, value.values()))}
        if isinstance(value, dict):
            return {key: self.filled(inner, place, key) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.filled(inner, place, field) for inner in value]
        if isinstance(value, str) and chance.random() < REAL_SHARE:
            return self.real(field, place) or value
        return value


# The fuzzers cover what is inside these.
schemathesis.serializer.alias(
    [
        "application/vnd.skillyard.export.v1.tar+zstd",
        "application/vnd.skillyard.stream.v1+zstd",
        "application/x-git-upload-pack-request",
        "application/gzip",
        "application/zip",
    ],
    "application/octet-stream",
)


@functools.cache
def things_of(label):
    return Things(label.split()[1])


@schemathesis.hook
def before_call(context, case, kwargs):
    scim_token = furnish()
    things = things_of(case.operation.label)
    case.path_parameters = things.filled(case.path_parameters, "path")
    case.query = things.filled(case.query, "query")
    if isinstance(case.body, dict):
        case.body = things.filled(case.body, "body")
    case.headers.update(ADMIN)
    if case.path.startswith("/scim/"):
        case.headers["Authorization"] = f"Bearer {scim_token}"
    if case.path == "/mcp":
        case.headers["Accept"] = "application/json, text/event-stream"


@schemathesis.hook
def after_call(context, case, response):
    with open("statuses.tsv", "a") as statuses:
        print(case.operation.label, response.status_code, sep="\t", file=statuses)
