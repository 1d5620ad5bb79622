"""Describes a compiled state: its parameters, and the content that they point at."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

import salt.utils.data
import salt.utils.templates
import salt.utils.url
from gitroots_observer import observer

Data = dict[str, Any]

# These tell where a state was declared, and not what it does.
PLACES = {"state", "fun", "order", "name_order"}

_digests: dict[tuple[str, str], Any] = {}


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
        if (saltenv, path) not in _digests:
            _digests[saltenv, path] = (client.hash_file(url, saltenv) or {}).get("hsum")
        digest = _digests[saltenv, path]
        render = salt.utils.templates.TEMPLATE_REGISTRY.get(str(chunk.get("template")))
        if not digest or not render:
            return digest
        context = {**(chunk.get("defaults") or {}), **(chunk.get("context") or {})}
        given = {key: chunk.get(key) for key in ("name", "user", "group", "mode")}
        opts = highstate.opts
        given.update(source=url, saltenv=saltenv, salt=functions, pillar=pillar, grains=opts["grains"], opts=opts)
        try:
            result = render(client.cache_file(url, saltenv), to_str=True, context=context, **given)
        except Exception as error:
            result = {"result": False, "why": str(error).partition("\n")[0]}
        if result["result"]:
            return result["data"]
        observer.notes.add(f"The template {url} does not render here: {result.get('why', 'it raised an error')}.")
        return digest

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
