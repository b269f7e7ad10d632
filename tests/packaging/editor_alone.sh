#!/usr/bin/env bash
# Checks that the editor and its samples can be built with the examples turned off. It only configures, and does a dry run.
source "$(dirname "$0")/common.sh"

cmake -S "$source_dir" -B alone -G Ninja --log-level=WARNING -DTENSORPASS_EXAMPLES=OFF -DTENSORPASS_TESTS=OFF \
  -DCMAKE_SUPPRESS_REGENERATION=ON
ninja -C alone -n tensorpass-editor tensorpass_samples >steps
grep 'Linking CXX executable bin/tensorpass-editor' steps
if grep plugin/examples steps; then false; fi
