"""
Compiles minions' pillar and highstate from their grains, with the master's settings. It runs the branch's code.
It reads one request as JSON, and prints one line of JSON for each minion.
"""

from __future__ import annotations

import copy
import json
import os
import re
import sys
import tempfile
from typing import Any

import jinja2
import salt.config
import salt.pillar
import salt.state
import salt.utils.extmods
from gitroots_observer import observe, observer
from gitroots_states import describe, plain

Data = dict[str, Any]


class Unchecked(Exception):
    """The minion cannot be compiled here, whatever the branch holds."""


def main() -> None:
    # What the branch's code prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    request = json.load(sys.stdin)
    master = master_opts(request, tempfile.mkdtemp())
    observe(request["is_sandboxed"])
    compile_templates_once()
    minion = minion_opts(master)
    for node in request["nodes"]:
        observer.begin(node["facts"])
        answer: Data = {}
        try:
            compile_node(master, minion, node["name"], node["facts"], answer)
        except Unchecked as error:
            answer.update(status="unchecked", errors=[str(error)])
        except Exception as error:
            answer.update(status="failed", errors=[f"{type(error).__name__}: {error}"])
        answer.update(
            notes=sorted(observer.notes), calls=sorted(observer.calls), environments=sorted(observer.environments)
        )
        print(json.dumps(plain(answer)), file=answers, flush=True)


def master_opts(request: Data, scratch: str) -> Data:
    """The master's settings, for a `dir` in `scratch` whose links lead to the trees of the request."""
    store, view = os.path.join(request["dir"], ".gitroots"), os.path.join(scratch, "environments")
    generations = os.path.join(view, ".gitroots", "generations")
    os.makedirs(generations)
    os.symlink(os.path.join(store, "modules"), os.path.join(view, ".gitroots", "modules"))
    for number, (name, generation) in enumerate(request["environments"]):
        os.symlink(os.path.join(store, "generations", generation), os.path.join(generations, str(number)))
        os.symlink(f".gitroots/generations/{number}", os.path.join(view, name.replace("/", "_")))
        # Both sides get one commit, or each state that mentions it would differ.
        write_json(os.path.join(generations, f"{number}.json"), {"environment": name, "commit": "0" * 40})

    text = json.dumps(request["settings"])
    settings = json.loads(re.sub(f'{re.escape(json.dumps(request["dir"])[:-1])}(?=["/])', f'"{view}', text))
    for key in ("include", "root_dir", "user", "log_file", "key_logfile", "pki_dir", "cachedir", "sock_dir", "pidfile"):
        settings.pop(key, None)
    own = {"root_dir": scratch, "default_include": "none/*", "cache": "localfs", "minion_data_cache": False}
    write_json(os.path.join(scratch, "master"), {**settings, **own})
    opts: Data = salt.config.master_config(os.path.join(scratch, "master"))
    os.makedirs(opts["cachedir"])
    opts.update(pillar_cache=False, pillar_safe_render_error=False, extension_modules=settings["extension_modules"])
    opts["render_dirs"] = [os.path.join(os.path.dirname(__file__), "renderers"), *opts.get("render_dirs", [])]
    return opts


def minion_opts(master: Data) -> Data:
    """A minion that is its own master, and has synced the branch's modules."""
    opts: Data = {**salt.config.DEFAULT_MINION_OPTS, **copy.deepcopy(master)}
    opts.update(file_client="local", saltenv=None, extension_modules=os.path.join(master["cachedir"], "minion"))
    opts["__role"] = "minion"
    for kind in ("modules", "states", "utils", "renderers", "serializers", "matchers"):
        salt.utils.extmods.sync(opts, kind, saltenv=["base"])
    opts["utils_dirs"] = [os.path.join(opts["extension_modules"], "utils")]
    sys.path.extend(opts["utils_dirs"])
    return opts


def compile_templates_once() -> None:
    """Salt compiles each Jinja template anew for each minion, which is a fifth of its time."""
    compile_source, compiled = jinja2.Environment.compile, {}

    def remembered(environment: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
        key = (source, args, environment.lexer, environment.autoescape)
        if kwargs or not isinstance(source, str):
            return compile_source(environment, source, *args, **kwargs)
        if key not in compiled:
            compiled[key] = compile_source(environment, source, *args)
        return compiled[key]

    jinja2.Environment.compile = remembered


def compile_node(master: Data, minion: Data, name: str, grains: Data, answer: Data) -> None:
    compiler = salt.pillar.Pillar(copy.deepcopy(master), copy.deepcopy(grains), name, None)
    for key in (key for entry in master["ext_pillar"] for key in entry):
        if key not in compiler.ext_pillars:
            raise Unchecked(f"The ext_pillar {key} cannot be loaded.")
    pillar = answer["pillar"] = compiler.compile_pillar()
    if observer.unchecked:
        raise Unchecked(observer.unchecked)
    if pillar.get("_errors"):
        return answer.update(status="failed", errors=pillar["_errors"])

    salt.state.State._gather_pillar = lambda _: pillar
    highstate = salt.state.HighState({**copy.deepcopy(minion), "id": name, "grains": grains, "pillar": pillar})
    highstate.push_active()
    try:
        chunks = highstate.compile_low_chunks()
        if any(isinstance(chunk, str) for chunk in chunks):
            return answer.update(status="failed", errors=chunks)
        answer.update(status="ok", states=[describe(chunk, highstate, pillar) for chunk in chunks])
    finally:
        highstate.pop_active()


def write_json(path: str, value: Any) -> None:
    with open(path, "w") as file:
        json.dump(value, file)


if __name__ == "__main__":
    main()
