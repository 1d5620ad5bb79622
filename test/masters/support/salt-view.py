"""Prints what a master with this config serves, through the classes that its workers use.

Usage: salt-view.py MASTER_FILE ASKS, where ASKS is a JSON list of {saltenv, pillarenv} to compile pillar for.
"""

import copy
import json
import sys

import salt.config
import salt.fileserver
import salt.pillar
import salt.utils.gitfs

opts = dict(salt.config.master_config(sys.argv[1]))
server = salt.fileserver.Fileserver(opts)
server.update()

files = {}
for saltenv in server.envs():
    listed = server.file_list({"saltenv": saltenv})
    files[saltenv] = {path: server.file_hash({"saltenv": saltenv, "path": path})["hsum"] for path in listed}

for entry in [entry for entry in opts["ext_pillar"] if "git" in entry]:
    salt.utils.gitfs.GitPillar(opts, entry["git"]).fetch_remotes()

pillars = [
    salt.pillar.Pillar(
        copy.deepcopy(opts), {"role": "web"}, "minion", ask.get("saltenv"), pillarenv=ask.get("pillarenv")
    ).compile_pillar()
    for ask in json.loads(sys.argv[2])
]
print(json.dumps({"files": files, "pillars": pillars}))
