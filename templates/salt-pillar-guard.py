#!py
"""
The first pillar root of each listed environment, with "pillar_targeting". Without a pillarenv, Salt reads the top file
of every environment. This one is empty, except in the environment asked for, where it compiles the roots behind it.
It is both the top file and the SLS that it names.
"""

import copy
import os
from typing import Any

# The renderer replaces the name "salt" before it calls run().
from salt.pillar import Pillar

__env__: str
__sls__: str
__opts__: dict[str, Any]
__grains__: dict[str, Any]


def run() -> Any:
    if __env__ != (__opts__.get("pillarenv") or "base"):
        return {}
    if not __sls__:
        return {__env__: {"*": [os.path.basename(__file__)[: -len(".sls")]]}}

    opts = copy.deepcopy(dict(__opts__))
    roots = [root for root in opts["pillar_roots"][__env__] if root != os.path.dirname(__file__)]
    opts.update(pillar_roots={__env__: roots}, pillar_opts=False, decrypt_pillar=[])
    compiler = Pillar(opts, copy.deepcopy(dict(__grains__)), opts["id"], opts["saltenv"], pillarenv=__env__)
    return compiler.compile_pillar(ext=False)
