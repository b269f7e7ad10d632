#!/usr/bin/env bash
# usage: windows.sh WINDOWS_BUILD_FOLDER TENSORPASS_PROGRAM
# Builds a game against the installed Windows plugin, and plays it under Wine, with paths that no code page can spell.
build=$(readlink -f "$1")
program=$(readlink -f "$2")
source "$(dirname "$0")/common.sh"

cmake --install "$build" --prefix installed
configure_game windows --toolchain "$source_dir/plugin/cmake/mingw-w64.cmake" \
  -DCMAKE_PREFIX_PATH="$scratch/installed" -DTENSORPASS_PROGRAM="$program"
ninja -C windows
cp installed/bin/libtensorpass.dll windows/minimal/tensorpass-minimal.exe windows

echo "== The DLL exports the pinned functions, and needs only Windows' own libraries"
x86_64-w64-mingw32-objdump -p windows/libtensorpass.dll >dump
diff <(grep -oP '^\s+\[ *\d+\] \K[^+]\S*$' dump | sort) <(grep -oP '^FUNCTION\(\K\w+' game/surface.def | sort)
if grep 'DLL Name' dump | grep -viE 'kernel32|msvcrt|advapi32'; then false; fi

export LC_ALL=C.UTF-8 WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
folder='модели 模型 🎲'
cp -r game/assets "$folder"
cp windows/assets/policy.tpass "$folder/política.tpass"
# Wine's server must not outlive the display.
# shellcheck disable=SC2016 # The inner shell expands these.
on_windows() { xvfb-run -a bash -c 'wine "$@"; status=$?; wineserver -w; exit $status' - "$@"; }

gives_action on_windows windows/tensorpass-minimal.exe "$folder\\política.tpass"
gives_action on_windows windows/own_context.exe "$folder\\política.tpass"
on_windows windows/release_tensorpass_static.exe "$folder" "$folder/кэш" | tee /dev/stderr | grep -q ' 0 loaded'
ls "$folder"/кэш/*.program >/dev/null
on_windows windows/release_tensorpass.exe "$folder" "$folder/кэш" | tee /dev/stderr | grep -q ': 0 programs compiled'
echo "The plugin works under Wine."
