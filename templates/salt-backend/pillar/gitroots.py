"""Salt's ext_pillar for the environments that gitroots deploys. Salt's own Pillar class compiles their folders."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator
from typing import Any

import gitroots_store
import salt.pillar
import salt.utils.dictupdate
from gitroots_store import Generation

Data = dict[str, Any]
Roots = dict[str, list[str]]

__opts__: Data
__grains__: Data


def ext_pillar(minion_id: str, pillar: Data) -> Data:
    settings = __opts__["gitroots"]
    saltenv = _name(__opts__.get("saltenv"))
    pillarenv = _name(__opts__.get("pillarenv")) or ("base" if settings["isolate"] else None)
    generations = _generations(pillarenv)

    data: Data = {}
    for environment, roots, top in _parts(generations, pillarenv, saltenv):
        opts = copy.deepcopy(dict(__opts__))
        opts.update(pillar_roots=roots, state_top=top, saltenv=saltenv, pillarenv=pillarenv)
        # The compilation that has called this one does these.
        opts.update(pillar_opts=False, pillarenv_from_saltenv=False, decrypt_pillar=[])
        compiler = salt.pillar.Pillar(opts, copy.deepcopy(dict(__grains__)), minion_id, environment)
        data = _merge(data, compiler.compile_pillar(ext=False))

    generation = generations.get(pillarenv or "base")
    if generation and "gitroots" not in pillar:
        data.setdefault("gitroots", {"environment": generation.environment, "commit": generation.commit})
    # Every other ext_pillar wins, as it does over pillar_roots, wherever Salt has put this one in the list.
    return _merge(data, pillar)


def _name(asked: object) -> str | None:
    return None if asked is None else gitroots_store.split(str(asked))[0]


def _generations(pillarenv: str | None) -> dict[str, Generation]:
    """What to compile. If this raises, Salt adds the message to `_errors`, which stops a state run."""
    settings = __opts__["gitroots"]
    if pillarenv is None:
        generations = gitroots_store.environments(settings)
    else:
        live = gitroots_store.find(settings, pillarenv)
        generations = {pillarenv: live} if live else {}

    # `saltenv=base~…` holds the pillar of base too, unless `pillarenv` names another version.
    for asked in (str(__opts__.get(key) or "") for key in ("saltenv", "pillarenv")):
        name, version = gitroots_store.split(asked)
        if version is None or pillarenv not in (None, name):
            continue
        held = gitroots_store.find(settings, asked)
        if held is None:
            raise LookupError(f"'{asked}' is not live, and was not live in the last {settings['grace']} seconds")
        generations[name] = held

    local = [*settings["before"], *settings["after"], *settings.get("git_pillar", {}).get("local_roots", {})]
    if not generations and pillarenv not in [*local, *__opts__["pillar_roots"]]:
        raise LookupError(f"there is no environment '{pillarenv or 'base'}'")
    return generations


def _parts(
    generations: dict[str, Generation], pillarenv: str | None, saltenv: str | None
) -> Iterator[tuple[str | None, Roots, str]]:
    """Yields (environment, pillar_roots, top file) for each thing to compile. A later one wins."""
    folders, git_pillar = __opts__["gitroots"]["pillar"], __opts__["gitroots"].get("git_pillar")
    if git_pillar is None:
        roots = {name: [os.path.join(one.path, folder) for folder in folders] for name, one in generations.items()}
        yield saltenv, roots, __opts__["state_top"]
        return

    top = git_pillar["top"]
    if git_pillar["local_roots"]:
        yield saltenv, copy.deepcopy(dict(git_pillar["local_roots"])), top
    asked = pillarenv or saltenv or "base"
    for folder in folders:
        for name, generation in generations.items():
            used = [each for each in folders if name == asked or each not in git_pillar["dynamic"]]
            if folder in used and os.path.isfile(os.path.join(generation.path, folder, top)):
                others = [each for each in used if each != folder and git_pillar["includes"]]
                yield name, {name: [os.path.join(generation.path, each) for each in [folder, *others]]}, top


def _merge(first: Data, second: Data) -> Data:
    strategy, lists = __opts__["pillar_source_merging_strategy"], __opts__["pillar_merge_lists"]
    merged: Data = salt.utils.dictupdate.merge(first, second, strategy, __opts__["renderer"], lists)
    return merged
