"""Times one thing in a fresh interpreter, and prints the seconds of each of its steps."""

import importlib
import json
import sys
import time

KERNEL = "retrosynthesis_planning.kernel"
SMALL_KERNEL = "evaluate_model.kernel"
OTHER_MODULES = (
    "asyncio csv decimal email.parser http.client logging unittest xml.dom.minidom"
)
SEARCHES = 200


def seconds(step) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def import_others() -> None:
    for name in OTHER_MODULES.split():
        importlib.import_module(name)


def scan() -> dict[str, float]:
    from openai4s.skills_loader import SkillLoader

    return {"scan": seconds(lambda: SkillLoader().discover())}


def host(is_gated: bool) -> dict[str, float]:
    import skillyard

    host = skillyard.Host(scope="project:lab")
    if not is_gated:
        return {"ungated": seconds(import_others)}
    return {
        "first": seconds(
            lambda: (host.enable_imports(), importlib.import_module(SMALL_KERNEL))
        ),
        "gated": seconds(import_others),
        "largest": seconds(lambda: importlib.import_module(KERNEL)),
        "search": seconds(
            lambda: [host.search_skills("align reads") for _ in range(SEARCHES)]
        )
        / SEARCHES,
    }


json.dump(scan() if sys.argv[1] == "scan" else host(sys.argv[1] == "gated"), sys.stdout)
