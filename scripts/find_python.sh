#!/usr/bin/env bash
# Print the path of Python VERSION, by default the one in .python-version. Get it where uv or micromamba can.
set -euo pipefail

version=${1:-$(<"$(dirname "$0")/../.python-version")}
own=${XDG_DATA_HOME:-$HOME/.local/share}/pcb_inspection-python$version

# Run, not just looked up: pyenv has a shim for each version, which works only when that version is chosen.
try() {
  if PYENV_VERSION=$version "$1" -c 'import sys; print(sys.executable)' 2>/dev/null; then exit; fi
}

try "python$version"
try "$own/bin/python"
if command -v uv >/dev/null && { uv python find --system "$version" &>/dev/null || uv python install "$version" >&2; }; then
  try "$(uv python find --system "$version")"
fi
if command -v micromamba >/dev/null; then
  echo "Getting Python $version from conda-forge, into $own ..." >&2
  micromamba create --quiet --yes --prefix "$own" --channel conda-forge "python=$version" >&2 && try "$own/bin/python"
fi
echo "Python $version is not installed. Get it with: pipx run uv python install $version, or apt install python$version-{venv,dev}" >&2
exit 1
