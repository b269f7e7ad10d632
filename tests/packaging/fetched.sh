#!/usr/bin/env bash
# Builds a game that fetches this checkout's last commit from a git URL, importer and all.
source "$(dirname "$0")/common.sh"

configure_game fetched -DGIT_URL="file://$source_dir" -DGIT_TAG="$(git -C "$source_dir" rev-parse HEAD)" -DTENSORPASS_TOOLS=ON
play_game fetched
