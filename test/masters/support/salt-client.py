"""Runs jobs on the minion. Usage: salt-client.py MASTER_FILE. Each line in is [function, args, keywords], as JSON."""

import json
import sys

import salt.client

client = salt.client.LocalClient(sys.argv[1])
for line in sys.stdin:
    function, args, keywords = json.loads(line)
    print(json.dumps(client.cmd("minion", function, args, kwarg=keywords, timeout=180).get("minion")), flush=True)
