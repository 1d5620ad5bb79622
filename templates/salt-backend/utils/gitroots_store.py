"""Finds the generation that a saltenv or a pillarenv names. It only reads gitroots' `dir`."""

from __future__ import annotations

import functools
import json
import os
import re
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

# The `gitroots` key of the master's config.
Settings = Any


class Generation(NamedTuple):
    id: str
    environment: str
    commit: str
    path: str


def split(saltenv: str) -> tuple[str, str | None]:
    """Splits `base~abc1234` into the environment and its version. Git allows no `~` in a branch's name."""
    name, mark, version = saltenv.partition("~")
    return name, version if mark else None


def environments(settings: Settings) -> dict[str, Generation]:
    """The live generations, with base first."""
    found = filter(None, (_linked(settings["dir"], entry) for entry in os.listdir(settings["dir"])))
    ordered = sorted(found, key=lambda one: (one.environment != "base", one.environment))
    return {one.environment: one for one in ordered}


def find(settings: Settings, saltenv: str) -> Generation | None:
    name, version = split(saltenv)
    # A name is one entry of `dir`, and never a path.
    entry = name.replace("/", "_")
    if not entry or entry.startswith(".") or "\0" in entry or len(os.fsencode(entry)) > 255:
        return None
    live = _linked(settings["dir"], entry)
    if live and live.environment == name and (version is None or _has_version(live, version)):
        return live
    if version is None:
        return None
    replaced = _in_grace(settings, entry, live)
    return next((one for one in replaced if one.environment == name and _has_version(one, version)), None)


def _has_version(generation: Generation, version: str) -> bool:
    return version == generation.id or (len(version) >= 7 and generation.commit.startswith(version))


def _in_grace(settings: Settings, entry: str, live: Generation | None) -> Iterator[Generation]:
    """The generations that were live within the grace, newest first. It ends on time even if gitroots is down."""
    folder = settings["dir"]
    # When the generation at hand was replaced. The history may not yet have the last switch.
    replaced = _modified(os.path.join(folder, entry) if live else folder)
    for event in reversed(_history(folder, entry)):
        if event["action"] == "removed":
            replaced = datetime.fromisoformat(event["at"].replace("Z", "+00:00")).timestamp()
            continue
        if time.time() >= replaced + settings["grace"]:
            return
        generation = _generation(folder, event["generation"])
        if generation is None:
            return
        if os.path.isdir(generation.path):
            yield generation
        # A record is written just before its generation goes live.
        if generation != live:
            replaced = _modified(f"{generation.path}.json")


def _history(folder: str, entry: str) -> list[dict[str, str]]:
    try:
        with open(os.path.join(folder, ".gitroots", "history", entry), "rb") as file:
            return [json.loads(line) for line in file]
    except FileNotFoundError:
        return []


def _modified(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except FileNotFoundError:
        return 0


def _linked(folder: str, entry: str) -> Generation | None:
    try:
        link = re.fullmatch(r"\.gitroots/generations/([A-Za-z0-9-]+)", os.readlink(os.path.join(folder, entry)))
    except PermissionError:
        raise
    except OSError:
        return None
    generation = _generation(folder, link[1]) if link else None
    return generation if generation and os.path.isdir(generation.path) else None


def _generation(folder: str, id: str) -> Generation | None:
    try:
        return _read_record(folder, id)
    except FileNotFoundError:
        return None


@functools.lru_cache(maxsize=8192)
def _read_record(folder: str, id: str) -> Generation:
    path = os.path.join(folder, ".gitroots", "generations", id)
    with open(f"{path}.json", "rb") as file:
        record = json.load(file)
    return Generation(id, record["environment"], record["commit"], path)
