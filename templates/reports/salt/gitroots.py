"""
A Salt master's engine that tells gitroots how each highstate went.

.. code-block:: yaml

    engines:
      - gitroots: {url: "http://127.0.0.1:8421", token_file: /etc/salt/gitroots/token}
"""

from __future__ import annotations

import json
import logging
import queue
import re
import ssl
import threading
import time
import urllib.request
from typing import Any

import salt.utils.args
import salt.utils.event

Data = dict[str, Any]

__opts__: Data

log = logging.getLogger(__name__)

_FUNCTIONS = ("state.highstate", "state.apply", "gitroots.apply")
# Salt's answers for a run that never began.
_NOT_RUN = re.compile(r"is running as PID|' is not available|^Passed invalid arguments")
_ERROR_SALTENV = re.compile(r"SLS '([^':]+):|in env '([^']+)'")


def start(url: str, token_file: str, ca: str | None = None, target: str | None = None) -> None:
    with open(token_file, encoding="utf-8-sig") as file:
        token = file.read().strip()
    # A thread sends, as an engine that stops reading can hold up the master's event bus.
    waiting: queue.Queue[tuple[float, Data]] = queue.Queue(10_000)
    threading.Thread(target=_send, args=(waiting, url, token, ca), daemon=True).start()
    published: dict[str, float] = {}

    with salt.utils.event.get_master_event(__opts__, __opts__["sock_dir"], listen=True) as bus:
        for event in bus.iter_events(tag="salt/job/", full=True):
            try:
                tag, job = event["tag"], event["data"]
                if job.get("fun") not in _FUNCTIONS:
                    continue
                jid, now = job["jid"], time.monotonic()
                if tag == f"salt/job/{jid}/new":
                    published[jid] = now
                    if len(published) > 10_000:
                        del published[next(iter(published))]
                # A minion can fire an event with any tag, but the master marks that with another `cmd`.
                elif job.get("cmd") == "_return" and tag == f"salt/job/{jid}/ret/{job['id']}":
                    report = _report(job)
                    if report and not waiting.full():
                        began = min(published.get(jid, now), now - report["seconds"])
                        waiting.put((began, {**report, "target": target}))
            except Exception as error:
                log.warning("gitroots cannot read the event %s: %s", event.get("tag"), type(error).__name__)


def _report(job: Data) -> Data | None:
    """None for what is no real run of the whole highstate."""
    given = job.get("fun_args") or []
    args, options = salt.utils.args.parse_input([one for one in given if not isinstance(one, dict)], condition=False)
    for one in given:
        options.update(one if isinstance(one, dict) else {})
    if args or any(options.get(key) for key in ("test", "mock", "mods", "whitelist")):
        return None

    returned = job["return"]
    if isinstance(returned, dict):
        states = [state for name, state in returned.items() if "_|-" in name]
        # Only a test run leaves a result open.
        if not states or any(state["result"] is None for state in states):
            return None
        failed = sorted((one for one in states if not one["result"]), key=lambda one: one.get("__run_num__", 0))
        detail = f"{failed[0].get('__id__', 'top')}: {failed[0].get('comment')}" if failed else ""
        saltenv = states[0].get("__saltenv__")
        outcome = "failed" if failed else "ok"
    else:
        detail = str(returned[0] if isinstance(returned, list) and returned else returned)
        if _NOT_RUN.search(detail):
            return None
        named = _ERROR_SALTENV.search(detail)
        saltenv = named and (named[1] or named[2])
        outcome, states, failed = "not_compiled", [], []

    environment, _, version = str(saltenv or options.get("saltenv") or "base").partition("~")
    return {
        "node": job["id"],
        "environment": environment,
        "version": version,
        "outcome": outcome,
        "failures": len(failed),
        "detail": detail[:2000],
        "seconds": sum(float(str(state.get("duration") or 0).split()[0]) for state in states) / 1000,
    }


def _send(waiting: queue.Queue[tuple[float, Data]], url: str, token: str, ca: str | None) -> None:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    opener, complaint = None, None
    while True:
        began, report = waiting.get()
        try:
            opener = opener or urllib.request.build_opener(
                urllib.request.ProxyHandler({}),
                urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca)),
            )
            body = json.dumps({**report, "seconds": time.monotonic() - began}).encode()
            opener.open(urllib.request.Request(f"{url.rstrip('/')}/reports/salt", body, headers), timeout=5).close()
            complaint = None
        except Exception as error:
            if str(error) != complaint:
                log.warning("gitroots at %s takes no reports: %s", url, error)
            complaint = str(error)
