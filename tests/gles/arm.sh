#!/usr/bin/env bash
# usage: arm.sh ARM_BUILD_FOLDER TENSORPASS_PROGRAM
# Runs the minimal example against the Arm plugin under qemu, on Debian's Mesa for Arm as OpenGL ES 3.1. Mesa is unpacked
# into the build folder; nothing is installed, and the system's apt lists are left alone.
build=$(readlink -f "$1")
program=$(readlink -f "$2")
source "$(dirname "$0")/../packaging/common.sh"

root=$build/root
if [[ ! -d $root ]]; then
  mkdir -p apt/{lists,archives}/partial unpacked
  touch apt/status
  private=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$PWD/apt/lists"
    -o Dir::State::status="$PWD/apt/status" -o Dir::Cache="$PWD/apt" -o APT::Sandbox::User="$(id -un)"
    -o Debug::NoLocking=1)
  apt-get "${private[@]}" update
  apt-get "${private[@]}" install -y --download-only --no-install-recommends libegl1 libegl-mesa0 libgl1-mesa-dri
  for package in apt/archives/*.deb; do dpkg -x "$package" unpacked; done
  mv unpacked "$root"
fi
libraries=$root/usr/lib/aarch64-linux-gnu

echo "== The library is for Arm, and exports the pinned functions"
aarch64-linux-gnu-readelf -h "$build/lib/libtensorpass.so" | grep AArch64
diff <(aarch64-linux-gnu-nm -Dj --defined-only "$build/lib/libtensorpass.so" | sort) \
  <(grep -oP '^FUNCTION\(\K\w+' game/surface.def | sort)

mkdir include
cp -r /usr/include/{EGL,KHR} include
aarch64-linux-gnu-gcc -Iinclude -I"$source_dir/plugin/include" game/minimal/*.c "$build/lib/libtensorpass.so" \
  "$libraries/libEGL.so.1" -Wl,--allow-shlib-undefined -o minimal
"$program" import "game/models/crowd policy.onnx" -o policy.tpass

# A small board's driver has no OpenGL 4.3.
export MESA_GL_VERSION_OVERRIDE=3.1 MESA_GLES_VERSION_OVERRIDE=3.1 MESA_SHADER_CACHE_DISABLE=true
export LIBGL_DRIVERS_PATH=$libraries/dri __EGL_VENDOR_LIBRARY_FILENAMES=$root/usr/share/glvnd/egl_vendor.d/50_mesa.json
on_arm() { qemu-aarch64 -cpu cortex-a72 -L "$root" -E LD_LIBRARY_PATH="$build/lib:$libraries" "$@"; }

echo "== The minimal example gives ONNX Runtime's action"
gives_action on_arm ./minimal policy.tpass
echo "The plugin works on Arm, under qemu."
