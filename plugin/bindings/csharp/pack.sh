#!/usr/bin/env bash
# usage: pack.sh OUTPUT_FOLDER LINUX_BUILD_FOLDER [WINDOWS_BUILD_FOLDER]
# Makes the NuGet package, with the shared libraries of those builds.
set -euo pipefail
if (($# < 2 || $# > 3)); then
  sed -n '2s/# //p' "$0" >&2
  exit 2
fi
output=$(realpath -m "$1")
linux=$(realpath -e "$2")
windows=${3:+$(realpath -e "$3")}
cd "$(dirname "$(readlink -f "$0")")/../../.."
source plugin/bindings/csharp/sdk.sh

staged=$(mktemp -d)
trap 'rm -rf "$staged"' EXIT

# stage BUILD_FOLDER RUNTIME PATTERN
stage() {
  cmake --install "$1" --component libraries --strip --prefix "$staged/$2" >/dev/null
  mkdir -p "$staged/files/runtimes/$2/native"
  find "$staged/$2" -name "$3" -print0 | xargs -0 cp --dereference -t "$staged/files/runtimes/$2/native"
}

stage "$linux" linux-x64 '*.so'
licensed=(libcereal-dev libfmt-dev libxxhash-dev nlohmann-json3-dev python3-glad)
if [[ $windows ]]; then
  stage "$windows" win-x64 '*.dll'
  licensed+=(libpcre2-dev libutf8proc-dev mingw-w64-common)
fi
for package in "${licensed[@]}"; do
  install -D -m 644 "/usr/share/doc/$package/copyright" "$staged/files/licences/$package.txt"
done

dotnet pack "$csharp/Tensorpass" --verbosity quiet --output "$output" -p:NativeFiles="$staged/files"
ls "$output"/Tensorpass.*.nupkg
