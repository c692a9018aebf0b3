"""The sealed import gate: of a skill, it runs only the bytes whose hash the manifest holds.

`skillyard python` ships this file alone, so it imports nothing of the package, and little else.
"""

from __future__ import annotations

import hashlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from types import CodeType, ModuleType
    from typing import Any

    # Has `name`, `version_id`, `folder`, `remedy`, and `files`: the hash of each Python file by path.
    Skill = dict[str, Any]
    # Puts a skill's files on disk. None if the skill is not there after all.
    Opener = Callable[[str], Skill | None]

_INIT = "__init__.py"
_DOCUMENT = "SKILL.md"
_FOLDERS_SEARCHED = 200


class Gate:
    """First on `sys.meta_path` for the names of skills, and on `sys.path_hooks` for their folders."""

    is_skill_gate = True

    def __init__(self) -> None:
        self.ran: list[dict[str, Any]] = []
        self._versions: Mapping[str, str] = {}
        self._names: frozenset[str] = frozenset()
        self._open: Opener = lambda name: None
        self._folders: dict[str, Skill] = {}

    def pin(self, versions: Mapping[str, str], opener: Opener) -> None:
        """Serves these package names, each at its version id, and forgets modules of any other."""
        groups = {name.partition(".")[0] for name in versions if "." in name}
        names = frozenset(versions) | groups
        old = self._versions
        stale = {
            it
            for it in self._names
            if it not in names or old.get(it) != versions.get(it)
        }
        self._versions, self._names, self._open = versions, names, opener
        if stale:
            self._forget(stale)
        if self not in sys.meta_path:
            # `skillyard python` has put its own there, which would serve what this view hides.
            others: list[Any] = list(filter(_is_gate, sys.meta_path))
            for other in others:
                other.pin({}, lambda name: None)
                sys.meta_path.remove(other)
                self.ran[:0] = other.ran
            sys.meta_path.insert(0, self)
            sys.path_hooks.insert(0, self._finder_for)

    def seal(self, *skills: Skill) -> None:
        """Holds every import from these skills' folders to their manifests, by `sys.path` too."""
        self._folders.update((skill["folder"], skill) for skill in skills)
        # A copy, since other threads are importing too.
        for path in filter(self._owner, list(sys.path_importer_cache)):
            sys.path_importer_cache.pop(path, None)

    def open(self, name: str) -> Skill:
        skill = self._open(name)
        if skill is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        self.seal(skill)
        # All of them now, since a kernel may run a sibling by its path.
        for inner in skill["files"]:
            _approved(skill, inner, name)
        return skill

    def find_spec(
        self,
        name: str,
        path: Sequence[str] | None = None,
        target: ModuleType | None = None,
    ) -> ModuleSpec | None:
        if name not in self._names:
            return None
        group = name.rpartition(".")[0]
        # Your own package `skills` is often a folder of skills' copies.
        is_foreign = group not in ("", "skills") and not _is_ours(
            sys.modules.get(group)
        )
        if is_foreign or self.is_taken(name, path):
            return None
        loader = _Package(name, self if name in self._versions else None)
        return ModuleSpec(name, loader, is_package=True)

    def is_taken(self, name: str, path: Sequence[str] | None = None) -> bool:
        """Whether Python has a module of that name without us, which a skill never shadows."""
        finders = (
            it for it in sys.meta_path if hasattr(it, "find_spec") and not _is_gate(it)
        )
        spec = next(filter(None, (it.find_spec(name, path) for it in finders)), None)
        if spec is None:
            return False
        folders = spec.submodule_search_locations
        if not folders:
            return True
        return not all(self._owner(it) or _gives_way(it, name, spec) for it in folders)

    def is_installed(self, name: str) -> bool:
        """Whether the standard library or a package has it, apart from skills and the user's files."""
        nearby = _nearby()
        others = [
            it
            for it in sys.path
            if os.path.realpath(it) not in nearby and not self._owner(it)
        ]
        spec = PathFinder.find_spec(name, others)
        return name in getattr(sys, "stdlib_module_names", ()) or bool(
            spec and spec.origin
        )

    def _owner(self, path: str) -> Skill | None:
        folder = os.path.realpath(path)
        while folder not in self._folders:
            folder, last = os.path.split(folder)
            if not last:
                return None
        return self._folders[folder]

    def _finder_for(self, path: str) -> _Folder:
        skill = self._owner(path)
        # Python asks about a script too, which might be a zip file to import from.
        if skill is None or os.path.isfile(path):
            raise ImportError("not a skill's folder", path=path)
        return _Folder(self, skill, os.path.realpath(path))

    def _forget(self, packages: set[str]) -> None:
        current = set(self._versions.values())
        tops = {it for it in packages if _is_ours(sys.modules.get(it))}
        below = tuple(f"{it}." for it in tops)
        for name, module in list(sys.modules.items()):
            loader = _loader_of(module)
            is_old = (
                isinstance(loader, _Module)
                and loader.skill["version_id"] not in current
            )
            if is_old or name in tops or name.startswith(below):
                sys.modules.pop(name, None)
                parent, _, last = name.rpartition(".")
                if parent in self._names and parent in sys.modules:
                    vars(sys.modules[parent]).pop(last, None)


def _loader_of(module: object) -> object:
    # Past any `__getattribute__`, which would wake a lazy module.
    try:
        return object.__getattribute__(module, "__spec__").loader
    except AttributeError:
        return None


def _is_ours(module: object) -> bool:
    return isinstance(_loader_of(module), _Package)


def _is_gate(finder: object) -> bool:
    return hasattr(finder, "is_skill_gate")


def _nearby() -> set[str]:
    """The folders that Python puts on its path for the user's own files."""
    return {os.getcwd(), os.path.dirname(os.path.realpath(sys.argv[0]))}


def _gives_way(folder: str, name: str, spec: ModuleSpec) -> bool:
    """Python takes any folder for a package. A skill's copy is none, nor a working folder of data."""
    root = os.path.realpath(folder)
    for _ in name.split("."):
        root = os.path.dirname(root)
    is_nearby = root in _nearby()
    if os.path.isfile(os.path.join(folder, _DOCUMENT)):
        return is_nearby or spec.origin is None
    if not is_nearby:
        return False
    for _, folders, files in islice(os.walk(folder), _FOLDERS_SEARCHED):
        if _DOCUMENT in files:
            folders.clear()
        elif any(file.endswith(".py") for file in files):
            return False
    return True


def _approved(skill: Skill, inner: str, module: str) -> bytes:
    path, source = os.path.join(skill["folder"], *inner.split("/")), None
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                source = file.read()
    except OSError as error:
        raise ImportError(str(error), name=module, path=path) from error
    if source is None or hashlib.sha256(source).hexdigest() != skill["files"][inner]:
        fault = "is missing" if source is None else "was changed on disk"
        message = f"{path} {fault}, so {module!r} is not imported. {skill['remedy']}"
        raise ImportError(message, name=module, path=path)
    return source


class _Package(SourceFileLoader):
    """A skill, a group of skills or a folder of one. It runs nothing, `__init__.py` included."""

    def __init__(self, name: str, gate: Gate | None = None, path: str = "") -> None:
        super().__init__(name, path)
        self._gate = gate

    def get_code(self, fullname: str) -> CodeType:
        return compile("", self.path, "exec")

    def get_source(self, fullname: str) -> str:
        return ""

    def create_module(self, spec: ModuleSpec) -> None:
        # Not in `find_spec`, where a download would hold up every thread's imports, nor in
        # `exec_module`, by when other threads can see the package.
        if self._gate is not None:
            folder = self._gate.open(self.name)["folder"]
            spec.submodule_search_locations = [folder]
            spec.origin = self.path = os.path.join(folder, _INIT)
            spec.has_location = True

    def exec_module(self, module: ModuleType) -> None:
        # A reload makes no module.
        if self._gate is not None and not self.path and module.__spec__ is not None:
            self.create_module(module.__spec__)
            module.__path__ = [os.path.dirname(self.path)]


class _Folder:
    """Finds what the manifest lists in one folder, and nothing else that lies there."""

    def __init__(self, gate: Gate, skill: Skill, path: str) -> None:
        self._gate, self._skill, self._path = gate, skill, path
        inner = os.path.relpath(path, skill["folder"]).replace(os.sep, "/")
        self._prefix = "" if inner == "." else inner + "/"

    def find_spec(
        self, name: str, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        last = name.rpartition(".")[2]
        files, inner, path = (
            self._skill["files"],
            self._prefix + last,
            os.path.join(self._path, last),
        )
        is_listed = any(
            it == f"{inner}.py" or it.startswith(f"{inner}/") for it in files
        )
        # A skill that puts its folder on `sys.path` does not get to replace `json` that way.
        if (
            not is_listed
            or last == "__init__"
            or (name == last and self._gate.is_installed(name))
        ):
            return None
        if f"{inner}/{_INIT}" in files:
            loader: SourceFileLoader = _Package(name, path=os.path.join(path, _INIT))
        elif f"{inner}.py" in files:
            loader = _Module(name, f"{path}.py", self._gate, self._skill, f"{inner}.py")
        else:
            portion = ModuleSpec(name, None)
            portion.submodule_search_locations = [path]
            return portion
        spec = ModuleSpec(name, loader, origin=loader.path)
        spec.has_location = True
        spec.submodule_search_locations = (
            [path] if isinstance(loader, _Package) else None
        )
        return spec

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        """For `pkgutil`."""
        inside = [
            it[len(self._prefix) :]
            for it in self._skill["files"]
            if it.startswith(self._prefix)
        ]
        found = {
            (os.path.splitext(it)[0].partition("/")[0], "/" in it) for it in inside
        }
        return (
            (prefix + name, is_package)
            for name, is_package in sorted(found)
            if name != "__init__"
        )


class _Module(SourceFileLoader):
    """Compiles the very bytes that it has hashed. It neither reads nor writes bytecode."""

    def __init__(
        self, name: str, path: str, gate: Gate, skill: Skill, inner: str
    ) -> None:
        super().__init__(name, path)
        self.skill, self._gate, self._inner = skill, gate, inner
        self._source: bytes | None = None

    def get_code(self, fullname: str) -> CodeType:
        self._source = self._approved()
        code = compile(self._source, self.path, "exec", dont_inherit=True)
        about = {
            key: self.skill.get(key)
            for key in ("name", "scope", "number", "version_id")
        }
        sha256 = self.skill["files"][self._inner]
        ran = {**about, "module": fullname, "path": self._inner, "sha256": sha256}
        if ran not in self._gate.ran:
            self._gate.ran.append(ran)
        return code

    def get_source(self, fullname: str) -> str:
        return decode_source(self._approved() if self._source is None else self._source)

    def _approved(self) -> bytes:
        if not os.path.exists(self.path) and "package" in self.skill:
            self._gate.open(self.skill["package"])
        return _approved(self.skill, self._inner, self.name)
