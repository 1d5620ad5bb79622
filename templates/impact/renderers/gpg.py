"""Stands for Salt's gpg renderer while nodes are compiled. A branch gets no key, and ciphertext compares as well."""

import logging
from typing import Any


def render(data: Any, saltenv: str = "base", sls: str = "", argline: str = "", **_: Any) -> Any:
    logging.getLogger("gitroots.notes").warning("Values that gpg has encrypted are compared as ciphertext.")
    return data.read() if hasattr(data, "read") else data
