"""
Compiles minions' pillar and highstate from their grains, with the master's settings. It runs the branch's code.
It reads one request as JSON, and prints one line of JSON for each minion.
"""

from __future__ import annotations

import copy
import json
import logging
import os
import re
import sys
import tempfile
from collections.abc import Mapping
from typing import Any

import salt.config
import salt.loader.lazy
import salt.pillar
import salt.state
import salt.utils.data
import salt.utils.extmods
import salt.utils.templates
import salt.utils.url

Data = dict[str, Any]

# The execution modules that give the same on any machine.
PURE = re.compile(
    r"(pillar|grains|config|defaults|slsutil|match|hashutil|log|cp|jinja|test)\.|file\.(basename|dirname|join|normpath)$"
)
# These tell where a state was declared, and not what it does.
PLACES = {"state", "fun", "order", "name_order"}


class Unchecked(Exception):
    """The minion cannot be compiled here, whatever the branch holds."""


class Observer(logging.Handler):
    """Sees what makes a result approximate, and what an ext_pillar logs in place of raising."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.notes: set[str] = set()
        self.calls: set[str] = set()
        self.environments: set[str] = set()
        self.errors: list[str] = []
        self.depth = 0

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "gitroots.notes":
            self.notes.add(record.getMessage())
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage())

    def audit(self, event: str, args: Any) -> None:
        if event in ("socket.connect", "socket.getaddrinfo"):
            self.errors.append("it needs the network")


observer = Observer()


def main() -> None:
    # What the branch's code prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    request = json.load(sys.stdin)
    master = master_opts(request, tempfile.mkdtemp())
    observe(request["is_sandboxed"])
    minion = minion_opts(master)
    for node in request["nodes"]:
        observer.notes, observer.calls, observer.environments = set(), set(), set()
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


def observe(is_sandboxed: bool) -> None:
    logging.root.handlers = [observer]
    logging.root.setLevel(logging.WARNING)
    if is_sandboxed:
        sys.addaudithook(observer.audit)
    call, external = salt.loader.lazy.LoadedFunc.__call__, salt.pillar.Pillar._external_pillar_data

    def noted_call(function: Any, *args: Any, **kwargs: Any) -> Any:
        if function.loader.tag != "module":
            return call(function, *args, **kwargs)
        if observer.depth == 0 and not PURE.match(function.name):
            observer.calls.add(function.name)
        observer.depth += 1
        try:
            return call(function, *args, **kwargs)
        finally:
            observer.depth -= 1

    def noted_external(compiler: Any, pillar: Data, value: Any, key: str) -> Any:
        if key == "gitroots":
            return external(compiler, pillar, value, key)
        observer.errors.clear()
        observer.depth += 1
        try:
            data = external(compiler, pillar, value, key)
        except Exception as error:
            data = None
            observer.errors.append(f"it raised {type(error).__name__}")
        finally:
            observer.depth -= 1
        if observer.errors:
            # Its own words may quote its password.
            why = observer.errors[0] if observer.errors[0].startswith("it ") else "it logged an error"
            compiler.opts.setdefault("gitroots_unchecked", f"The ext_pillar {key} fails: {why}.")
        return data

    salt.loader.lazy.LoadedFunc.__call__ = noted_call
    salt.pillar.Pillar._external_pillar_data = noted_external


def compile_node(master: Data, minion: Data, name: str, grains: Data, answer: Data) -> None:
    compiler = salt.pillar.Pillar(copy.deepcopy(master), copy.deepcopy(grains), name, None)
    for key in (key for entry in master["ext_pillar"] for key in entry):
        if key not in compiler.ext_pillars:
            raise Unchecked(f"The ext_pillar {key} cannot be loaded.")
    pillar = answer["pillar"] = compiler.compile_pillar()
    if "gitroots_unchecked" in compiler.opts:
        raise Unchecked(compiler.opts["gitroots_unchecked"])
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


def describe(chunk: Data, highstate: Any, pillar: Data) -> Data:
    """A state's parameters, and the content of the files and pillar keys that they point at."""
    parameters = {key: value for key, value in chunk.items() if key not in PLACES and not key.startswith("__")}
    observer.environments.add(chunk.get("__env__", "base"))
    content: Data = {}
    for key, value in parameters.items():
        if key.endswith("_pillar") or key in ("contents_grains", "dataset_grains"):
            data = pillar if key.endswith("_pillar") else highstate.opts["grains"]
            keys = value if isinstance(value, list) else [value]
            content[key] = [salt.utils.data.traverse_dict_and_list(data, str(one)) for one in keys]
        elif urls := re.findall(r'"(salt://(?:[^"\\]|\\.)*)"', json.dumps(plain(value))):
            found = [served(json.loads(f'"{url}"'), chunk, highstate, pillar) for url in urls]
            # Of several sources, Salt takes the first that exists.
            content[key] = next(filter(None, found), None) if key == "source" else found
    return {
        "type": f"{chunk['state']}.{chunk['fun']}",
        "id": chunk["__id__"],
        "parameters": parameters,
        "content": content,
    }


def served(url: str, chunk: Data, highstate: Any, pillar: Data) -> Any:
    path, saltenv = salt.utils.url.parse(url)
    saltenv = saltenv or chunk.get("saltenv") or chunk.get("__env__", "base")
    observer.environments.add(saltenv)
    client, functions = highstate.client, highstate.state.functions

    def content(path: str) -> Any:
        url = salt.utils.url.create(path)
        digest = (client.hash_file(url, saltenv) or {}).get("hsum")
        render = salt.utils.templates.TEMPLATE_REGISTRY.get(str(chunk.get("template")))
        if not digest or not render:
            return digest
        context = {**(chunk.get("defaults") or {}), **(chunk.get("context") or {})}
        given = {key: chunk.get(key) for key in ("name", "user", "group", "mode")}
        opts = highstate.opts
        given.update(source=url, saltenv=saltenv, salt=functions, pillar=pillar, grains=opts["grains"], opts=opts)
        result = render(client.cache_file(url, saltenv), to_str=True, context=context, **given)
        if not result["result"]:
            observer.notes.add(f"The template {url} does not render here, so its source is compared.")
        return result["data"] if result["result"] else digest

    folder = f"{path.strip('/')}/"
    return content(path) or {one: content(one) for one in client.file_list(saltenv, folder) if one.startswith(folder)}


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(inner) for inner in value]
    if isinstance(value, (set, frozenset)):
        return sorted(map(str, value))
    # JSON has no NaN, and JavaScript no large integers.
    is_exact = isinstance(value, (int, float)) and abs(value) < 2**53
    return value if is_exact or value is None or isinstance(value, str) else str(value)


def write_json(path: str, value: Any) -> None:
    with open(path, "w") as file:
        json.dump(value, file)


if __name__ == "__main__":
    main()
