#!/usr/bin/env bash
# usage: check.sh TENSORPASS_PROGRAM SHARED_FOLDER [ANGLE_FOLDER]
# Runs the public models and suites on OpenGL ES 3.1. Every case must pass, or be refused for needing float64.
# ANGLE_FOLDER has ANGLE's libEGL.so and libGLESv2.so, and SwiftShader beside them; the models are then repeated on those.
set -euo pipefail
program=$(readlink -f "$1")
shared=$(readlink -f "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export MESA_GLES_VERSION_OVERRIDE=3.1

# verify ARGUMENT...
verify() {
  echo "== verify --gles $*"
  "$program" verify --gles "$@" 2>"$scratch/err" | grep -v '^pass ' >"$scratch/out" || true
  cat "$scratch/out"
  if ! grep -q '^[1-9][0-9]* passed' "$scratch/out" ||
    grep -qvE '^refused .*needs float64|^[0-9]+ passed' "$scratch/out"; then
    cat "$scratch/err" >&2
    exit 1
  fi
}

verify "$shared/models"
verify --minimal-device --kernels mobile "$shared"/{models,tflite-models}
verify --minimal-device "$shared"/{onnx-suite,edge-cases,reported-cases}
if [[ -n ${3:-} ]]; then
  angle=$(readlink -f "$3")
  ln -s "$angle/libEGL.so" "$scratch/libEGL.so.1"
  ln -s "$angle"/{libGLESv2.so,libvulkan.so.1,*swiftshader*} "$scratch"
  LD_LIBRARY_PATH=$scratch:$angle ANGLE_DEFAULT_PLATFORM=swiftshader verify --device angle "$shared/models"
fi
echo "The plugin works on OpenGL ES."
