"""Calls Salt for the benchmark, one JSON line each way, so that Python's start-up is in no timing."""

import functools
import json
import sys

import salt.client
import salt.config
import salt.exceptions
import salt.fileserver
import salt.utils.gitfs  # Loaded here, ahead of the first timing.

opts = salt.config.master_config(sys.argv[1])
fileserver = salt.fileserver.Fileserver(opts)
client = functools.cache(lambda: salt.client.LocalClient(mopts=opts))


def update():
    """What the runner fileserver.update does."""
    fileserver.update()


def read(path, saltenv):
    found = fileserver.find_file(path, saltenv)["path"]
    if not found:
        return None
    with open(found, encoding="utf-8") as file:
        return file.read()


def minion_read(path, saltenv):
    """Gives None while the master restarts."""
    try:
        returned = client().cmd("minion", "cp.get_file_str", [f"salt://{path}"], kwarg={"saltenv": saltenv}, timeout=2)
    except salt.exceptions.SaltException:
        client.cache_clear()
        return None
    return returned.get("minion")


def minion_run(function):
    return client().cmd("minion", function, timeout=180).get("minion")


print(json.dumps("ready"), flush=True)
for line in sys.stdin:
    name, *args = json.loads(line)
    print(json.dumps(globals()[name](*args)), flush=True)
