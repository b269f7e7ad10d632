# shellcheck shell=bash
# Sourced by the scripts here: a scratch folder outside the checkout, with a game's project in it.
set -euo pipefail
source_dir=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR
cd "$scratch"

mkdir -p game/models
cp -r "$source_dir"/{tests/packaging/host/*,plugin/examples/minimal} game
cp -r "$source_dir"/tests/abi/{release_1_0.c,surface.c,surface.def,assets} game
cp "$source_dir/assets/crowd_policy.onnx" "game/models/crowd policy.onnx"

# configure_game BUILD_FOLDER [CMAKE_ARGUMENT...]
configure_game() {
  cmake -S game -B "$1" -G Ninja --log-level=WARNING "${@:2}"
}

# gives_action COMMAND...: the command must print what ONNX Runtime computes for the minimal host's observation.
gives_action() {
  "$@" | tee -a /dev/stderr | grep -qF 'action: 1.0000 0.8435'
}

# play_game BUILD_FOLDER
play_game() {
  ninja -C "$1"
  gives_action "$1/minimal/tensorpass-minimal" "$1/assets/policy.tpass"
  gives_action "$1/own_context" "$1/assets/policy.tpass"
  "$1/release_tensorpass" game/assets
  "$1/release_tensorpass_static" game/assets
}
