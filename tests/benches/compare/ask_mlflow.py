"""Publishes each skill below a folder to MLflow, pulls them all, and prints the times."""

import json
import sys
import time
from pathlib import Path

import mlflow.genai
from mlflow.exceptions import MlflowException

corpus = Path(sys.argv[1])
folders = sorted(document.parent for document in corpus.rglob("SKILL.md"))
accepted = []

start = time.perf_counter()
for folder in folders:
    try:
        version = mlflow.genai.register_skill(source=str(folder), organization="lab")
    except MlflowException:
        continue
    accepted.append((version.name, version.version))
published = time.perf_counter()
for name, number in accepted:
    mlflow.genai.pull(f"skills:/@lab/{name}/{number}", destination=f"{name}-{number}")
pulled = time.perf_counter()

json.dump([published - start, pulled - published, accepted], sys.stdout)
