"""Salt's fileserver backend for the environments that gitroots deploys."""

from __future__ import annotations

import functools
import os
import stat
import time
from typing import Any, NamedTuple

import gitroots_store
import salt.fileserver
import salt.utils.gzip_util
import salt.utils.hashutils

Load = dict[str, Any]

__opts__: dict[str, Any]

# The last root of each environment. It holds the minions' `_modules/gitroots.py`.
_SHIPPED = os.path.join(os.path.dirname(os.path.dirname(__file__)), "files")

_hashes: dict[tuple[int, ...], str] = {}


class _Listing(NamedTuple):
    files: list[str]
    dirs: list[str]
    empty_dirs: list[str]
    links: dict[str, str]


def envs() -> list[str]:
    settings = __opts__["gitroots"]
    names = {*gitroots_store.environments(settings), *settings["before"], *settings["after"]}
    # A minion runs states only from an environment that is listed, unless the list has `__env__`. To list each
    # `base~…` instead would add their top files to every highstate.
    if __opts__.get("__cli") == "salt-master":
        names.add("__env__")
    return sorted(names)


def find_file(path: str, saltenv: str = "base", **_: Any) -> Load:
    missing = {"path": "", "rel": ""}
    path = os.path.normpath(path)
    roots = _roots(saltenv)
    if not roots or os.path.isabs(path) or ".." in path.split("/") or "\0" in path:
        return missing
    name, before, after = _other_backends(saltenv)
    found = _find_in_backends(before, path, name) or _find(roots, path) or _find_in_backends(after, path, name)
    return found or missing


def serve_file(load: Load, fnd: Load) -> Load:
    with open(fnd["path"], "rb") as file:
        file.seek(load["loc"])
        data = file.read(__opts__["file_buffer_size"])
    if data and load.get("gzip"):
        return {"dest": fnd["rel"], "data": salt.utils.gzip_util.compress(data, load["gzip"]), "gzip": load["gzip"]}
    return {"dest": fnd["rel"], "data": data}


def file_hash(load: Load, fnd: Load) -> Load:
    # Generations share the inodes of unchanged files, so a push leaves their hashes cached.
    stats = os.stat(fnd["path"])
    key = (stats.st_dev, stats.st_ino, stats.st_mtime_ns, stats.st_size)
    digest = _hashes.get(key)
    if digest is None:
        if len(_hashes) >= 50_000:
            _hashes.clear()
        digest = _hashes[key] = salt.utils.hashutils.get_hash(fnd["path"], __opts__["hash_type"])
    return {"hash_type": __opts__["hash_type"], "hsum": digest}


def file_list(load: Load) -> list[str]:
    # This is how `gitroots.apply` asks what is live: the only file of `base~` is named `base~<generation>`.
    name, version = gitroots_store.split(load["saltenv"])
    if version == "":
        live = gitroots_store.find(__opts__["gitroots"], name)
        return [f"{name}~{live.id}"] if live else []
    return [path for one in _listings(load) for path in one.files] + list(_list_backends("file_list", load))


def dir_list(load: Load) -> list[str]:
    return [path for one in _listings(load) for path in one.dirs] + list(_list_backends("dir_list", load))


def file_list_emptydirs(load: Load) -> list[str]:
    others = list(_list_backends("file_list_emptydirs", load))
    return [path for one in _listings(load) for path in one.empty_dirs] + others


def symlink_list(load: Load) -> dict[str, str]:
    ours = {path: to for one in reversed(_listings(load)) for path, to in one.links.items()}
    return {**dict(_list_backends("symlink_list", load)), **ours}


def _roots(saltenv: str) -> list[str]:
    settings = __opts__["gitroots"]
    name, version = gitroots_store.split(saltenv)
    generation = gitroots_store.find(settings, saltenv)
    before, after = _local_roots(settings["before"], name), _local_roots(settings["after"], name)
    if generation is None:
        return before + after if version is None else []
    return [*before, *(os.path.join(generation.path, folder) for folder in settings["states"]), *after, _SHIPPED]


def _local_roots(roots: dict[str, list[str]], name: str) -> list[str]:
    if name in roots:
        return list(roots[name])
    if {"", ".", ".."} & set(name.split("/")):
        return []
    return [root.replace("__env__", name) for root in roots.get("__env__", [])]


def _find(roots: list[str], path: str) -> Load | None:
    if salt.fileserver.is_file_ignored(__opts__, f"/{path}"):
        return None
    for root in roots:
        full = os.path.join(root, path)
        try:
            stats = os.stat(full)
        except OSError:
            continue
        if stat.S_ISREG(stats.st_mode) and (__opts__["fileserver_followsymlinks"] or _is_inside(full, root)):
            return {"path": full, "rel": path, "stat": list(stats)}
    return None


def _is_inside(path: str, root: str) -> bool:
    return f"{os.path.realpath(path)}/".startswith(f"{os.path.realpath(root)}/")


def _listings(load: Load) -> list[_Listing]:
    # A generation never changes. A local root may, so its list is kept as long as Salt would keep it.
    store = os.path.join(__opts__["gitroots"]["dir"], ".gitroots", "")
    period = time.time() // (__opts__.get("fileserver_list_cache_time", 20) or 1e-6)
    return [_list(root, 0 if root.startswith(store) else period) for root in _roots(load["saltenv"])]


@functools.lru_cache(maxsize=128)
def _list(root: str, _period: float) -> _Listing:
    listing = _Listing([], [], [], {})
    follows = __opts__["fileserver_followsymlinks"]

    def walk(folder: str, prefix: str) -> None:
        for entry in list(os.scandir(folder)):
            path, is_link, is_dir = prefix + entry.name, entry.is_symlink(), entry.is_dir()
            if is_dir and (follows or not is_link):
                walk(entry.path, f"{path}/")
            if (is_link and __opts__["fileserver_ignoresymlinks"]) or salt.fileserver.is_file_ignored(__opts__, path):
                continue
            (listing.dirs if is_dir else listing.files).append(path)
            if is_dir and not os.listdir(entry.path):
                listing.empty_dirs.append(path)
            if is_link and (not follows or _is_inside(entry.path, root)):
                listing.links[path] = os.readlink(entry.path)

    if os.path.isdir(root):
        walk(root, "")
    return listing


def _other_backends(saltenv: str) -> tuple[str, list[str], list[str]]:
    """The backends before and after this one do not know `base~…`, so this one asks them for `base`."""
    name, version = gitroots_store.split(saltenv)
    if version is None:
        return name, [], []
    backends = list(__opts__["fileserver_backend"])
    at = backends.index("gitroots")
    return name, backends[:at], backends[at + 1 :]


@functools.cache
def _other_server() -> Any:
    others = [backend for backend in __opts__["fileserver_backend"] if backend != "gitroots"]
    return salt.fileserver.Fileserver({**__opts__, "fileserver_backend": others})


def _find_in_backends(backends: list[str], path: str, name: str) -> Load | None:
    found: Load = _other_server().find_file(f"|{path}", name, back=backends) if backends else {}
    return found if found.get("path") else None


def _list_backends(function: str, load: Load) -> Any:
    name, before, after = _other_backends(load["saltenv"])
    if not before + after or not _roots(load["saltenv"]):
        return []
    return getattr(_other_server(), function)({**load, "saltenv": name})
