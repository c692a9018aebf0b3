"""Turns the import gate on over installed skills, and then runs the `sitecustomize` that this hides."""

import json
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

from _skillyard_gate import Gate  # type: ignore[import-not-found]


def _start() -> None:
    here = os.path.dirname(__file__)
    with open(os.path.join(here, "installed.json"), encoding="utf-8") as file:
        table = json.load(file)
    packages = {name: table["skills"][at] for name, at in table["packages"].items()}
    gate = Gate()
    gate.pin(
        {name: skill["version_id"] for name, skill in packages.items()}, packages.get
    )
    gate.seal(*table["skills"])

    sys.path[:] = [entry for entry in sys.path if entry != here]
    hidden = PathFinder.find_spec(__name__)
    if hidden is not None and hidden.loader is not None:
        sys.modules[__name__] = module = module_from_spec(hidden)
        hidden.loader.exec_module(module)


_start()
