#!/usr/bin/env bash
# Prints the folder with a python3 that can run the examples, and with their linters. It installs them on first use.
set -euo pipefail
cd "$(dirname "$0")/.."

read -r -a packages <<<"$(sort -u examples/chaos/*/requirements.txt | xargs)"
packages+=(ruff==0.17.8 mypy==2.5.0)
env=$PWD/bin/tools/python-$(cksum <<<"${packages[*]}" | cut -d' ' -f1)
if [[ ! -e $env/complete ]]; then
  python3 -m venv --clear "$env" >&2
  "$env/bin/pip" install --quiet --disable-pip-version-check "${packages[@]}" >&2
  touch "$env/complete"
fi
echo "$env/bin"
