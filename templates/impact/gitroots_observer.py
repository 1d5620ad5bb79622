"""Watches a compile for what makes its result approximate, and answers questions about the network from grains."""

from __future__ import annotations

import logging
import re
import sys
from typing import Any

import salt.loader.lazy
import salt.pillar
import salt.utils.network

Data = dict[str, Any]

# The execution modules that give the same here as on the minion.
EXACT = re.compile(
    r"(pillar|grains|config|defaults|slsutil|match|hashutil|log|cp|jinja|test)\.|"
    r"file\.(basename|dirname|join|normpath)$|network\.(ip_?addrs6?|interface_ip|in_subnet|ip_in_subnet)$"
)


class Observer(logging.Handler):
    """Sees what makes a result approximate, and what an ext_pillar logs in place of raising."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.begin({})

    def begin(self, grains: Data) -> None:
        self.grains = grains
        self.notes: set[str] = set()
        self.calls: set[str] = set()
        self.environments: set[str] = set()
        self.errors: list[str] = []
        self.unchecked: str | None = None
        self.depth = 0

    def interfaces(self) -> Data:
        found: Data = {}
        for family, grain in (("inet", "ip4_interfaces"), ("inet6", "ip6_interfaces")):
            for name, addresses in self.grains.get(grain, {}).items():
                found.setdefault(name, {"up": True})[family] = [{"address": address} for address in addresses]
        return found

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "gitroots.notes":
            self.notes.add(record.getMessage())
        elif record.levelno >= logging.ERROR:
            self.errors.append(record.getMessage())

    def audit(self, event: str, args: Any) -> None:
        if event in ("socket.connect", "socket.getaddrinfo"):
            self.errors.append("it needs the network")


observer = Observer()


def observe(is_sandboxed: bool) -> None:
    logging.root.handlers = [observer]
    logging.root.setLevel(logging.WARNING)
    if is_sandboxed:
        sys.addaudithook(observer.audit)
    call, external = salt.loader.lazy.LoadedFunc.__call__, salt.pillar.Pillar._external_pillar_data

    def noted_call(function: Any, *args: Any, **kwargs: Any) -> Any:
        if function.loader.tag == "utils" and function.name.startswith("network."):
            # Each loader has its own copy of that module.
            function.func.__globals__["interfaces"] = observer.interfaces
        if function.loader.tag != "module":
            return call(function, *args, **kwargs)
        if observer.depth == 0 and not EXACT.match(function.name):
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
            observer.unchecked = observer.unchecked or f"The ext_pillar {key} fails: {why}."
        return data

    salt.loader.lazy.LoadedFunc.__call__ = noted_call
    salt.pillar.Pillar._external_pillar_data = noted_external
    salt.utils.network.interfaces = observer.interfaces
