#!/usr/bin/env bash
# Installs the package into two fresh virtual environments outside the checkout: from the git URL of the last commit, and
# from a wheel of the checkout. In each, it runs the package's tests, and the shared models through Session.
set -euo pipefail
source_dir=$(readlink -f "$(dirname "$0")/../..")
export TENSORPASS_SHARED_DIR=${TENSORPASS_SHARED_DIR:-$source_dir/../shared} PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH TENSORPASS_PREFIX
scratch=$(mktemp -d --suffix=" é")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# check NAME REQUIREMENT
check() {
  echo "== Installed from $1"
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --no-cache-dir "$2"
  "$1/bin/tensorpass" bench "$source_dir/assets/crowd_policy.onnx" --runs 1
  "$1/bin/pip" install --quiet -r "$source_dir/tests/python/requirements.txt"
  "$1/bin/python" -B -m unittest discover -s "$source_dir/tests/python"
  # Only the installed package's own type hints are in reach here.
  cp "$source_dir/plugin/bindings/python/examples/upscale.py" .
  "$1/bin/mypy" --strict upscale.py
  if [[ -d $TENSORPASS_SHARED_DIR/models ]]; then
    "$1/bin/python" -B "$source_dir/tests/python/cases.py" "$TENSORPASS_SHARED_DIR/models"
  else
    echo "There are no models in $TENSORPASS_SHARED_DIR, so they are skipped."
  fi
}

url=git+$(python3 -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$source_dir")
url+=@$(git -C "$source_dir" rev-parse HEAD)
check git "$url"
git/bin/pip wheel --quiet --no-deps --wheel-dir dist "$source_dir"
check wheel dist/*.whl
