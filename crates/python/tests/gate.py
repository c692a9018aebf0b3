"""Driving the sealed import gate in a fresh interpreter."""

import json
import textwrap
from pathlib import Path

from conftest import python

PRELUDE = """
import importlib, json, os, sys, skillyard

def outcome(module):
    try:
        return getattr(importlib.import_module(module), "VALUE", "imported")
    except ImportError as error:
        return f"{type(error).__name__}: {error}"

host = skillyard.Host(project="lab")
"""


def gated(code, arguments=""):
    return python(
        f"{PRELUDE}pinned = host.enable_imports({arguments})\n{textwrap.dedent(code)}"
    )


def outcomes(*modules, arguments=""):
    return json.loads(
        gated(f"print(json.dumps(list(map(outcome, {modules!r}))))", arguments)
    )


def absent(module):
    return f"ModuleNotFoundError: No module named {module!r}"


def kernel(value):
    return {"kernel.py": f"VALUE = {value!r}\n"}


def folder_of(module):
    return Path(gated(f"print(importlib.import_module({module!r}).__path__[0])"))
