"""The manual's examples run as they are written."""

import re
from pathlib import Path

import pytest
from conftest import provided, python, run


@pytest.mark.parametrize("page", ["python.md", "imports.md", "../README.md"])
def test_the_python_examples_run(server, page):
    server.api("PUT", "/providers/here", {"kind": "local", "projects": ["lab"]})
    blocks = re.findall(
        r"```python\n(.*?)```",
        Path(provided("SKILLYARD_TEST_DOCS"), page).read_text(),
        re.DOTALL,
    )
    assert python("".join(blocks) + "print(summary([1, 3])['mean'])").endswith("2.0")


def test_the_shell_example_runs(server):
    [block] = re.findall(
        r"```sh\n(.*?)```",
        Path(provided("SKILLYARD_TEST_DOCS"), "imports.md").read_text(),
        re.DOTALL,
    )
    assert "'mean': 2" in run("sh", "-ec", block).stdout
