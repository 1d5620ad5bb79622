"""Runs states from one commit. The master's gitroots backend serves this module."""

from __future__ import annotations

import fnmatch
import glob
import os
import shutil
from typing import Any

import salt.loader
import salt.payload
import salt.pillar
import salt.utils.args
from salt.exceptions import CommandExecutionError

__opts__: dict[str, Any]
__grains__: dict[str, Any]
__pillar__: dict[str, Any]
__salt__: dict[str, Any]
__context__: dict[str, Any]
__proxy__: dict[str, Any]

__outputter__ = {"apply": "highstate"}


def apply(mods: Any = None, **kwargs: Any) -> Any:
    """
    Does what ``state.apply`` does, and takes its arguments. States, files and pillar all come from the commit that is
    live when it starts, whatever is deployed while it runs.

    CLI Example:

    .. code-block:: bash

        salt '*' gitroots.apply
        salt '*' gitroots.apply nginx test=True
    """
    _pass_for_state_run(kwargs.get("__pub_jid"))
    is_highstate = not mods
    if mods:
        saltenv = _hold(_saltenv(kwargs))
    elif "highstate" in __salt__["state.list_disabled"]():
        return __salt__["state.highstate"](**kwargs)
    else:
        saltenv, top = _read_top(kwargs)
        if not saltenv:
            return top
        mods = [sls for sls in top if sls in salt.utils.args.split_input(kwargs.get("whitelist") or top)]
        if not mods:
            raise CommandExecutionError("No Top file or master_tops data matches found.")

    if not __salt__["state.running"]():
        _move_caches(saltenv)
    opts = {**__opts__, "grains": dict(__grains__), "pillar": dict(__pillar__)}
    if is_highstate and opts["autoload_dynamic_modules"]:
        synced = __salt__["saltutil.sync_all"](saltenv, refresh=False)
        if any(synced.values()):
            __salt__["saltutil.refresh_modules"]()
        if synced["grains"]:
            opts["grains"] = salt.loader.grains(opts)
    # salt-call would use the pillar that it got at its start.
    if opts.get("__cli") == "salt-call":
        source = salt.pillar.get_pillar(opts, opts["grains"], opts["id"], saltenv, pillarenv=opts["pillarenv"])
        opts["pillar"] = source.compile_pillar()
    # Salt would make `base~…` the pillarenv too, and other ext_pillars do not know that name.
    if opts["pillarenv_from_saltenv"] and not kwargs.get("pillarenv"):
        kwargs["pillarenv"] = saltenv.partition("~")[0]

    # Functions keep the grains and the pillar that they were loaded with.
    functions = salt.loader.minion_mods(opts, context=__context__, utils=salt.loader.utils(opts), proxy=__proxy__)
    result = functions["state.sls"](_expand(mods, saltenv), **{**kwargs, "saltenv": saltenv})
    # The engine for reports reads the commit from this.
    for state in result.values() if isinstance(result, dict) else ():
        if isinstance(state, dict):
            state["__saltenv__"] = saltenv
    return result


def _saltenv(kwargs: dict[str, Any]) -> str:
    return str(kwargs.get("saltenv") or __opts__["saltenv"] or "base")


def _hold(name: str) -> str:
    """Gives `base~<generation>` for `base`. An environment that is not from gitroots keeps its name."""
    listed = [] if "~" in name else __salt__["cp.list_master"](saltenv=f"{name}~", prefix=f"{name}~")
    return str(listed[0]) if listed else name


def _read_top(kwargs: dict[str, Any]) -> tuple[str, Any]:
    """Gives the held saltenv and its states, or no saltenv and Salt's reason for not running."""
    # The top file is read under the environment's own name, so that `base:` matches. If a switch comes in between, it
    # is read again.
    name = _saltenv(kwargs)
    for _ in range(10):
        held = _hold(name)
        top = __salt__["state.show_top"](**kwargs)
        if not isinstance(top, dict) or top.get("queued") is True:
            return "", top
        assigned = [environment for environment, states in top.items() if states] or [name]
        if len(assigned) > 1:
            raise CommandExecutionError(
                f"The top files give this minion states from {' and '.join(assigned)}, which are different commits. "
                "Name one with saltenv=, or use state.apply."
            )
        if assigned == [name] and _hold(name) == held:
            return held, top.get(name, [])
        name = assigned[0]
    raise CommandExecutionError(f"{name} changed each time that its top file was read. Try again.")


def _expand(mods: Any, saltenv: str) -> list[str]:
    """Salt expands a glob only in an environment that the master lists."""
    patterns = [str(pattern) for pattern in salt.utils.args.split_input(str(mods) if isinstance(mods, int) else mods)]
    states = __salt__["cp.list_states"](saltenv) if any(glob.escape(one) != one for one in patterns) else []
    return [sls for pattern in patterns for sls in fnmatch.filter(states, pattern) or [pattern]]


def _move_caches(saltenv: str) -> None:
    """The minion caches files by saltenv. The last run's are reused, and any others of this environment removed."""
    name, mark, _ = saltenv.partition("~")
    for cache in ("files", "extrn_files", "archive_hash/files", "archive_hash/extrn_files") if mark else ():
        root = os.path.join(__opts__["cachedir"], *cache.split("/"))
        wanted = os.path.normpath(os.path.join(root, saltenv))
        folders = glob.glob(f"{glob.escape(os.path.normpath(os.path.join(root, name)))}~*")
        for folder in sorted(folders, key=os.path.getmtime, reverse=True):
            if not os.path.exists(wanted):
                os.rename(folder, wanted)
            elif folder != wanted:
                shutil.rmtree(folder, ignore_errors=True)


def _pass_for_state_run(jid: str | None) -> None:
    """Salt starts no state run while a job named `state.*` is running, so this job's record takes such a name."""
    path = os.path.join(__opts__["cachedir"], "proc", str(jid))
    if os.path.isfile(path):
        with open(path, "rb") as file:
            job = salt.payload.loads(file.read())
        # Salt reads every file in `proc`, so the new record is written beside that folder.
        fresh = os.path.join(__opts__["cachedir"], f"gitroots-{jid}")
        with open(os.open(fresh, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600), "wb") as file:
            file.write(salt.payload.dumps({**job, "fun": "state.apply"}))
        os.replace(fresh, path)
