"""A skill store for OpenDataSci: `Agent(skill_store=RegistrySkillStore(skillyard.Host("lab")))`."""

from __future__ import annotations

import json
import re
from typing import Any

from opendatasci.skills import BaseSkillStore, LocalSkillStore, Skill, SkillDomain

from ._host import Host
from ._results import record
from .errors import NotFoundError

# The guide enters the system prompt, so a larger domain's skills are only named.
_DESCRIBED_SKILLS = 50


class RegistrySkillStore(BaseSkillStore):  # type: ignore[misc, unused-ignore]
    """The host's view, over the skills of `base`: by default, those that OpenDataSci comes with.

    A collection is a domain, and its member `NAME` is `DOMAIN::NAME`. Every call asks the registry,
    so an approval or a recall counts at once.
    """

    def __init__(
        self, host: Host | None = None, base: BaseSkillStore | None = None
    ) -> None:
        self._host = Host() if host is None else host
        self._base = LocalSkillStore() if base is None else base
        self._texts: dict[str, str] = {}

    def load(self, name: str) -> Skill | None:
        found = self._skills(self._listing()).get(name)
        if found is None:
            return self._base.load(name)
        try:
            loaded = self._host.load_skill(f"{found['scope']}/{found['name']}")
        except NotFoundError:
            return None
        return Skill(name=name, content=str(loaded["content"]))

    def load_domain(self, name: str) -> SkillDomain | None:
        return self.list_domains().get(name)

    def list_skills(self) -> dict[str, Skill]:
        skills = self._skills(self._listing())
        texts = self._read(list(skills.values()))
        own = {
            name: Skill(name=name, content=texts[it["version_id"]])
            for name, it in skills.items()
        }
        return {**self._base.list_skills(), **own}

    def list_domains(self) -> dict[str, SkillDomain]:
        listing = self._listing()
        skills, domains = self._skills(listing), dict(self._base.list_domains())
        texts = self._read(listing["collections"])
        guides = {name: it.content for name, it in domains.items()}
        for it in listing["collections"]:
            line = it["description"].replace("{count}", str(it["count"]))
            guides[it["id"]] = texts[it["version_id"]] or guides.get(it["id"], line)
        own = {it["id"] for it in listing["collections"]}
        for domain in sorted(
            own | {name.partition("::")[0] for name in skills if "::" in name}
        ):
            members = {
                name: it
                for name, it in skills.items()
                if name.startswith(f"{domain}::")
            }
            content = _with_members(guides.get(domain, f"# {domain}"), members)
            domains[domain] = SkillDomain(name=domain, content=content)
        return domains

    def _listing(self) -> dict[str, Any]:
        return record(self._host._view.listing())

    def _skills(self, listing: dict[str, Any]) -> dict[str, dict[str, Any]]:
        skills: dict[str, dict[str, Any]] = {}
        for it in listing["skills"]:
            is_member = it["collection"] and "::" not in it["name"]
            skills.setdefault(
                f"{it['collection']}::{it['name']}" if is_member else it["name"], it
            )
        return skills

    def _read(self, items: list[dict[str, Any]]) -> dict[str, str]:
        """Versions never change, so each is fetched once."""
        new = [it for it in items if it["version_id"] not in self._texts]
        texts = json.loads(self._host._view.documents(json.dumps(new)))
        self._texts.update(zip((it["version_id"] for it in new), texts, strict=True))
        return self._texts


def _with_members(guide: str, members: dict[str, dict[str, Any]]) -> str:
    """A guide is the only way to a domain's skills, so it must name each one."""
    named = {word.strip("_.:-") for word in re.findall(r"[\w.:-]+", guide)}
    unnamed = {name: it for name, it in members.items() if name not in named}
    if not unnamed:
        return guide
    is_long = len(unnamed) > _DESCRIBED_SKILLS
    lines = (
        f"- `{name}`" + ("" if is_long else f": {it['description']}")
        for name, it in unnamed.items()
    )
    return f"{guide.rstrip()}\n\n## Skills to load\n\n" + "\n".join(lines) + "\n"
