"""Parses files as Salt would, and runs none of their code.

src/sync/checks/parser.ts starts this in Salt's own Python, and describes what the two say to each other.
The argument is the master's settings that bear on parsing, as JSON.
"""

import base64
import json
import re
import sys
import warnings
from collections import OrderedDict

import jinja2
import jinja2.defaults
import jinja2.ext
import salt.template
import salt.utils.jinja
import salt.utils.yamlloader
import salt.version
import yaml

SETTINGS = json.loads(sys.argv[1])


class Fault(Exception):
    """Its arguments are the line, if that is known, and the parser's words."""


def jinja_environment(setting):
    names = [name for name in ("with_", "do", "loopcontrols") if hasattr(jinja2.ext, name)]
    extensions = ["jinja2.ext." + name for name in names] + [salt.utils.jinja.SerializerExtension]
    given = SETTINGS.get(setting)
    given = given if isinstance(given, dict) else {}
    options = {key.lower(): value for key, value in given.items() if hasattr(jinja2.defaults, key.upper())}
    return jinja2.Environment(extensions=extensions, **options)


# Salt takes the settings for a top file from jinja_env, and those for all others from jinja_sls_env.
JINJA = {"top": jinja_environment("jinja_env"), "sls": jinja_environment("jinja_sls_env")}


def parse_jinja(text, kind):
    """Gives the text if it holds no Jinja. It does not compile, as that would call filters such as http_query."""
    try:
        body = JINJA[kind].parse(text).body
    except jinja2.TemplateSyntaxError as error:
        raise Fault(error.lineno, "Jinja syntax error: {}".format(error.message))
    if not all(isinstance(node, jinja2.nodes.Output) for node in body):
        return None
    parts = [part for node in body for part in node.nodes]
    if not all(isinstance(part, jinja2.nodes.TemplateData) for part in parts):
        return None
    # Comments and raw blocks are gone from this, as they are from what Salt renders.
    return "".join(part.data for part in parts) + ("\n" if text.endswith("\n") else "")


def parse_yaml(text):
    def loader(stream):
        return salt.utils.yamlloader.SaltYamlSafeLoader(stream, dictclass=OrderedDict)

    try:
        salt.utils.yamlloader.load(text, Loader=loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise Fault(mark and mark.line + 1, ", ".join(filter(None, [error.context, error.problem])))
    except Exception as error:  # Such as the ValueError of "!!int x".
        raise Fault(None, str(error))


def parse_json(text):
    text = re.sub(r"\A#!.*", "", text)
    try:
        json.loads(text if text.strip() else "{}")
    except json.JSONDecodeError as error:
        raise Fault(error.lineno, error.msg)


def parse_python(source):
    try:
        compile(source, "<checked>", "exec", dont_inherit=True)
    except SyntaxError as error:
        raise Fault(error.lineno, error.msg)
    except ValueError as error:
        raise Fault(None, str(error))


def renderers_of(text):
    line = text.partition("\n")[0].strip()
    has_own = text.startswith("#!") and not text.startswith("#!/")
    pipe = line[2:] if has_own else str(SETTINGS.get("renderer") or "jinja|yaml")
    pipe = salt.template.OLD_STYLE_RENDERERS.get(pipe, pipe)
    return [part.strip().partition(" ")[0] for part in pipe.split("|")]


def parse_sls(content, kind):
    try:
        text = source = re.sub(r"\r\n?", "\n", content.decode("utf-8"))
    except UnicodeDecodeError as error:
        raise Fault(content.count(b"\n", 0, error.start) + 1, str(error))
    first, *rest = renderers_of(text)
    if first == "py":
        return parse_python(content)
    if first == "jinja":
        text = parse_jinja(text, kind)
        first = rest[0] if rest and text is not None else None
    try:
        if first == "yaml" and not SETTINGS.get("use_yamlloader_old"):
            parse_yaml(text)
        elif first == "json":
            parse_json(text)
        elif first in ("pyobjects", "pydsl"):
            parse_python(re.sub(r"(?m)^[ \t]*(from|import)[ \t]+salt://.*$", "", text))
    except Fault as fault:
        line, words = fault.args
        if line and text.count("\n") != source.count("\n"):
            raise Fault(None, "{} (line {} once Jinja's comments are taken out)".format(words, line))
        raise


def answer(value):
    print(json.dumps(value), flush=True)


def main():
    warnings.simplefilter("ignore")
    answer({"version": "Salt " + salt.version.__version__, "library": salt.version.__file__})
    for line in sys.stdin.buffer:
        request = json.loads(line)
        content = base64.b64decode(request["content"])
        try:
            if request["kind"] == "python":
                parse_python(content)
            else:
                parse_sls(content, request["kind"])
            answer({})
        except Fault as fault:
            answer({"line": fault.args[0], "message": fault.args[1]})
        except RecursionError as error:
            answer({"message": str(error)})


main()
