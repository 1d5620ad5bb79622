# shellcheck shell=sh
# The linter and the type checker of scripts/lint-python.
debian python3 python3-venv
python_tools='ruff==0.17.8 mypy==2.5.0'
if [ "$(cat "$GITROOTS_TOOLS/python-lint/version" 2>/dev/null)" != "$python_tools" ]; then
  /usr/bin/python3 -m venv --clear "$GITROOTS_TOOLS/python-lint"
  # shellcheck disable=SC2086
  "$GITROOTS_TOOLS/python-lint/bin/pip" install --quiet --disable-pip-version-check $python_tools
  echo "$python_tools" >"$GITROOTS_TOOLS/python-lint/version"
fi
