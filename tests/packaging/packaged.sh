#!/usr/bin/env bash
# usage: packaged.sh BUILD_FOLDER
# Makes both packages, and uses the .tar.gz from a folder that it was not built for.
build=$(readlink -f "$1")
source "$(dirname "$0")/common.sh"

cpack --config "$build/CPackConfig.cmake" -B packages
mkdir "moved here"
tar -xf packages/*.tar.gz -C "moved here" --strip-components 1
prefix="$scratch/moved here"

echo "== The .deb holds the same files, and names what they need"
dpkg-deb -x packages/*.deb deb
diff <(cd deb/usr && find . | sort) <(cd "$prefix" && find . | sort)
dpkg-deb -f packages/*.deb Depends | grep libprotobuf

echo "== Nothing points back to the checkout or the build"
if grep -rlF -e "$source_dir/" -e "$build/" "$prefix"; then false; fi

echo "== The manual has no dead link"
TENSORPASS_INSTALLED_MANUAL="$prefix/share/doc/tensorpass" "$build/tests/bin/test_manual" -tc='every link*' |
  tee /dev/stderr | grep -E 'test cases: +1 \| +1 passed' >/dev/null

echo "== find_package, and a model imported as a build step"
configure_game found -DCMAKE_PREFIX_PATH="$prefix"
play_game found
ninja -C found | grep 'no work to do'
touch game/models/*.onnx
ninja -C found | grep 'Importing crowd policy'
ldd found/release_tensorpass | grep -F "$prefix"

echo "== The inspector's sources compile against the game's Dear ImGui"
configure_game found -DINSPECTOR=ON
ninja -C found -j1 panels
# A host without CMake takes only the sources at the top of that folder, so there must be none below.
if find "$prefix/share/tensorpass/inspector" -mindepth 2 -name '*.cpp' | grep .; then false; fi

echo "== pkg-config, with the installed copy of the minimal host"
PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name tensorpass.pc)")
export PKG_CONFIG_PATH
samples="$prefix/share/tensorpass/samples"
pkg-config --cflags --libs tensorpass egl | xargs cc "$samples"/minimal/*.c -o shared
LD_LIBRARY_PATH="$PKG_CONFIG_PATH/.." gives_action ./shared "$samples/crowd_policy.tpass"
pkg-config --cflags --libs --static tensorpass | sed 's/-ltensorpass/-l:libtensorpass.a -lEGL/' | xargs cc "$samples"/minimal/*.c -o static
gives_action ./static "$samples/crowd_policy.tpass"

echo "== The programs find the library and the samples"
"$prefix/bin/tensorpass" info "$samples/upscaler_x2.onnx" | grep DepthToSpace
"$prefix/bin/tensorpass-crowd" --headless --frames 2 --size 64x64
"$prefix/bin/tensorpass-editor" --help >/dev/null

echo "== Inside another project, the default is the plugin alone, which looks for none of the tools' packages"
configure_game inside -DSUBDIRECTORY="$source_dir" -DTENSORPASS_PROGRAM="$prefix/bin/tensorpass"
ninja -C inside -n >/dev/null
if grep -iE 'protobuf|onnx|glfw|imgui|graphviz|libgvc' inside/CMakeCache.txt; then false; fi
