#!/usr/bin/env bash
# usage: check.sh ZIP LINUX_BUILD_FOLDER SHARED_FOLDER
# Unpacks the package for Windows into a folder that no code page can spell, and uses all of it under Wine.
# It leaves a screenshot of the editor beside the zip.
set -Eeuo pipefail
# Wine needs a display, even for a hidden window.
[[ ${TENSORPASS_HAS_XVFB:-} ]] || TENSORPASS_HAS_XVFB=1 exec xvfb-run -a -s '-screen 0 1440x900x24' "$0" "$@"
zip=$(realpath -e "$1")
build=$(realpath -e "$2")
shared=$(realpath -m "$3")
here=$(dirname "$(readlink -f "$0")")
source "$here/../packaging/common.sh"

export LC_ALL=C.UTF-8 WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
trap 'wineserver -k || true; wineserver -w; rm -rf "$scratch"' EXIT
# The server stays up, since starting it takes longer than most commands do.
start_wine() {
  wineserver -k || true
  wineserver -w
  wineserver -p
  wine wineboot >/dev/null 2>&1
}
mkdir "$WINEPREFIX"
start_wine

home='Mes outils é 模型 🎲'
unzip -q "$zip" -d "$WINEPREFIX/drive_c/$home"
package=$(echo "$WINEPREFIX/drive_c/$home"/tensorpass-*)

echo "== Every file needs only the package's DLLs, and Windows' own"
x86_64-w64-mingw32-objdump -p "$package"/bin/* | sed -n 's/.*DLL Name: //p' | grep -vxFf <(ls "$package/bin") >needed
if grep -vixE '(advapi32|gdi32|imm32|kernel32|msvcrt|ole32|oleaut32|shell32|user32|version|winmm)\.dll' needed; then false; fi

echo "== Each library that was built has its licence"
sed -nE 's/^ *(library|fetch) ([a-z][a-z0-9]+).*/\2/p' "$source_dir/plugin/cmake/windows/dependencies.sh" | while read -r name; do
  grep -q "source package $name " "$package/share/doc/tensorpass/licences/$name.txt"
done

source "$here/hosts.sh"
source "$here/tools.sh"
echo "The package works under Wine."
