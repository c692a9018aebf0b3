"""Prints one state of an OpenAI4S database's skills as JSON, and writes their blobs to a folder."""

import hashlib
import json
import sqlite3
import sys
from collections import defaultdict
from pathlib import Path

database, blobs = map(Path, sys.argv[1:])
db = sqlite3.connect(database.resolve().as_uri() + "?mode=ro", uri=True, timeout=30)
db.execute("BEGIN")
tables = {
    name
    for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
}


def rows(table: str, columns: str) -> "sqlite3.Cursor | tuple[()]":
    return (
        db.execute(f"SELECT {columns} FROM {table} ORDER BY rowid")
        if table in tables
        else ()
    )


for (content,) in rows("skill_blobs", "content"):
    (blobs / hashlib.sha256(content).hexdigest()).write_bytes(content)

versions = defaultdict(list)
for version, *file in rows("skill_version_files", "version_id, path, blob_sha256"):
    versions[version].append(file)

events = defaultdict(list)
columns = "installation_id, event, to_version_id, created_at, metadata"
for owner, kind, to, at, metadata in rows("skill_installation_events", columns):
    events[owner].append({"kind": kind, "to": to, "at": at, "metadata": metadata})

columns = "installation_id, scope_id, name, slug"
installations = [
    {"project": project, "name": name, "slug": slug, "events": events[owner]}
    for owner, project, name, slug in rows("skill_installations", columns)
]
projects = [project for (project,) in rows("projects", "project_id")]
db.close()
json.dump(
    {"projects": projects, "installations": installations, "versions": versions},
    sys.stdout,
)
