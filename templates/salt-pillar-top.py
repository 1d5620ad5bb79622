#!py
"""
Written by gitroots. Salt reads only the first top file in pillar_roots; this one compiles each pillar folder by its
own top file and merges the results, as git_pillar does with its remotes. It is both the top file and the SLS it names.
"""
import copy
import json
import os

import salt.pillar
import salt.utils.dictupdate

# The renderer replaces the name "salt" before it calls run().
Pillar = salt.pillar.Pillar
merge = salt.utils.dictupdate.merge

SETTINGS = json.loads("{}")
GIT_PILLAR = SETTINGS.get("git_pillar")


def run():
    if not __sls__:
        # With git_pillar one environment compiles them all, so that the folders merge in their own order.
        if GIT_PILLAR and __env__ != leading_environment():
            return {}
        return {__env__: {"*": [os.path.basename(__file__)[: -len(".sls")]]}}

    pillar = {}
    for environment, roots, top in parts():
        opts = copy.deepcopy(dict(__opts__))
        opts.update(pillar_roots=roots, state_top=top, pillar_opts=False, pillarenv_from_saltenv=False)
        pillar = merge(
            pillar,
            Pillar(opts, copy.deepcopy(dict(__grains__)), __opts__["id"], environment).compile_pillar(ext=False),
            strategy=__opts__.get("pillar_source_merging_strategy", "smart"),
            merge_lists=__opts__.get("pillar_merge_lists", False),
        )
    return pillar


def leading_environment():
    if __opts__.get("pillarenv") or __opts__.get("pillar_source_merging_strategy") == "none":
        return asked_environment()
    return "base" if "base" in __opts__["pillar_roots"] else next(iter(__opts__["pillar_roots"]))


def asked_environment():
    return __opts__.get("pillarenv") or __opts__.get("saltenv") or "base"


def parts():
    """Yields (environment, pillar_roots, top file) for each thing to compile. A later one wins."""
    here = os.path.normpath(os.path.join(os.path.dirname(__file__), *[".."] * SETTINGS["depth"]))
    if not GIT_PILLAR:
        folders = folders_in(here, SETTINGS["folders"])
        # A template may add roots of its own, which stay there to include from.
        linked = [os.path.normpath(os.path.join(here, name)) for name in SETTINGS["folders"]]
        others = list(folders.values()) + [root for root in __opts__["pillar_roots"][__env__] if root not in linked]
        for name, folder in folders.items():
            yield from part(__env__, folder, others, ".top.sls" if name == SETTINGS["moved"] else "top.sls")
        return

    if GIT_PILLAR["local_roots"]:
        yield __opts__.get("saltenv"), copy.deepcopy(GIT_PILLAR["local_roots"]), GIT_PILLAR["top"]
    environments = {}
    for environment in [__opts__["pillarenv"]] if __opts__.get("pillarenv") else __opts__["pillar_roots"]:
        asked = environment == asked_environment()
        names = [name for name in SETTINGS["folders"] if asked or name not in GIT_PILLAR["dynamic"]]
        directory = environment.replace("/", "_")
        if names and not directory.startswith("."):
            environments[environment] = folders_in(os.path.join(os.path.dirname(here), directory), names)
    for name in SETTINGS["folders"]:
        for environment, folders in environments.items():
            if name in folders:
                others = list(folders.values()) if GIT_PILLAR["includes"] else []
                yield from part(environment, folders[name], others, GIT_PILLAR["top"])


def folders_in(environment, names):
    # The link is resolved once, so that a switch cannot mix two generations.
    generation = os.path.realpath(environment)
    paths = {name: os.path.join(generation, name) for name in names}
    return {name: path for name, path in paths.items() if os.path.isdir(path)}


def part(environment, folder, others, top):
    if os.path.isfile(os.path.join(folder, top)):
        yield environment, {environment: [folder] + [other for other in others if other != folder]}, top
