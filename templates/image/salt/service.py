"""
Stands in for Salt's service states while an image is built: services are enabled and disabled, but never started.
Salt's own start them, or, where systemd is offline, do not even enable them.
"""

import shutil


def running(name, enable=None, **kwargs):
    if enable is None:
        return _result(name, "Services are left alone while an image is built.")
    return enabled(name) if enable else disabled(name)


def dead(name, enable=None, **kwargs):
    return running(name, enable)


def mod_watch(name, **kwargs):
    return running(name)


def enabled(name, **kwargs):
    return _ensure(name, "enabled", True, "enable")


def disabled(name, **kwargs):
    return _ensure(name, "enabled", False, "disable")


def masked(name, **kwargs):
    return _ensure(name, "masked", True, "mask")


def unmasked(name, **kwargs):
    return _ensure(name, "masked", False, "unmask")


def _ensure(name, quality, wanted, verb):
    if _has(name, quality) == wanted:
        return _result(name, "No need to {} {}.".format(verb, name))
    # Unless systemd is running, Salt's service module takes Debian for SysV, and misses every unit.
    if shutil.which("systemctl"):
        ran = __salt__["cmd.run_all"](["systemctl", verb, name])
        done, comment = ran["retcode"] == 0, ran["stderr"]
    else:
        done, comment = bool(__salt__["service." + verb](name)), ""
    changed = _has(name, quality) == wanted
    return _result(name, comment, done, {quality: wanted} if changed else {})


def _has(name, quality):
    if shutil.which("systemctl"):
        return __salt__["cmd.run_stdout"](["systemctl", "is-enabled", name], ignore_retcode=True) == quality
    return bool(__salt__["service." + quality](name))


def _result(name, comment, result=True, changes=None):
    return {"name": name, "result": result, "changes": changes or {}, "comment": comment}
