#!/usr/bin/env bash
# usage: dependencies.sh FOLDER
# Cross-builds the libraries that the tools need on Windows into FOLDER/prefix, from Debian's source packages.
# FOLDER/bundle gets what a package ships with the tools: two DLLs, the editor's fonts, and the licences.
# A library that is already there is built again only if this script has changed.
set -euo pipefail
script=$(readlink -f "$0")
toolchain=$(dirname "$script")/../mingw-w64.cmake
mkdir -p "$1"
cd "$1"
work=$PWD
prefix=$work/prefix
licences=$work/bundle/share/doc/tensorpass/licences
host=x86_64-w64-mingw32
cmp -s "$script" recipe || rm -rf built bundle lists prefix sources
cp "$script" recipe
mkdir -p built sources "$licences" "$prefix"/{bin,include,lib/pkgconfig}

# The machine's own Debian mirrors are asked for their source packages. Its apt settings and lists stay as they are.
private_apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=-
  -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/lists" -o APT::Sandbox::User="$(id -un)")
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)

# fetch PACKAGE: unpacks it, with Debian's patches, into the current folder's "source".
fetch() {
  if [[ ! -e $work/sources.fresh ]]; then
    mkdir -p "$work/lists/partial"
    # shellcheck disable=SC2016 # These are apt's variables.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' 'Origin: Debian' |
      sort -u >"$work/sources.list"
    if [[ ! -s $work/sources.list ]]; then
      echo "apt knows of no Debian mirror. As root, run: apt-get update"
      return 1
    fi
    "${private_apt[@]}" update
    touch "$work/sources.fresh"
  fi
  if ! "${private_apt[@]}" source --download-only --only-source "$1"; then
    echo "The mirror lacks the newest source of $1, so this takes $release's own, which may miss a security update." >&3
    rm -f ./*
    "${private_apt[@]}" source --download-only --only-source "$1/$release"
  fi
  dpkg-source --no-check --extract ./*.dsc source
  {
    echo "Built from Debian's source package $1 $(dpkg-parsechangelog -l source/debian/changelog -S Version)."
    echo
    cat source/debian/copyright
  } >"$licences/$1.txt"
}

# take_licence PACKAGE: for files that come from an installed package.
take_licence() {
  # shellcheck disable=SC2016 # These are dpkg's variables.
  dpkg-query -Wf 'Taken from the Debian package ${Package} ${Version}.\n\n' "$1" |
    cat - "/usr/share/doc/$1/copyright" >"$licences/$1.txt"
}

# step NAME COMMAND...: runs the command in an empty folder, and shows its output only if it fails.
step() {
  [[ ! -e built/$1 ]] || return 0
  echo "Building $1 for Windows"
  rm -rf "sources/$1"
  mkdir "sources/$1"
  # A background job keeps `set -e`, which a condition would turn off.
  (cd "sources/$1" && "${@:2}") 3>&2 >"$work/log" 2>&1 &
  if ! wait $!; then
    tail -n 40 "$work/log" >&2
    exit 1
  fi
  touch "built/$1"
}

# with_cmake [OPTION=VALUE...]: builds and installs "source".
with_cmake() {
  local options=(CMAKE_BUILD_TYPE=Release CMAKE_{C,CXX}_FLAGS_RELEASE='-O2 -DNDEBUG' CMAKE_INSTALL_PREFIX="$prefix"
    CMAKE_FIND_ROOT_PATH="$prefix" CMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}"=ONLY"
    BUILD_SHARED_LIBS=OFF BUILD_{DOCS,EXAMPLES,PROGRAMS,TESTING}"=OFF" "$@")
  cmake -S source -B build -G Ninja --toolchain "$toolchain" "${options[@]/#/-D}"
  ninja -C build install
}

build_package() {
  fetch "$1"
  with_cmake "${@:2}"
}

# library PACKAGE [OPTION=VALUE...]
library() { step "$1" build_package "$@"; }

# archive NAME COMPILER ARGUMENT...: makes a static library, for a package that has no build for Windows.
archive() {
  "$host-$2-posix" -c -O2 "${@:3}"
  "$host-ar" rcs "$prefix/lib/lib$1.a" ./*.o
}

# Debian builds zlib for Windows itself. Only its static library is copied, so that nothing links the DLL.
build_zlib() {
  cp "/usr/$host"/include/{zlib,zconf}.h "$prefix/include"
  cp "/usr/$host/lib/libz.a" "$prefix/lib"
  sed "s|^prefix=.*|prefix=$prefix|" "/usr/$host/lib/pkgconfig/zlib.pc" >"$prefix/lib/pkgconfig/zlib.pc"
  take_licence libz-mingw-w64
}

# The importer needs only ONNX's schema, with the full Protobuf runtime, since it walks the schema's descriptors.
build_onnx() {
  mkdir -p onnx "$prefix"/{include/onnx,lib/cmake/ONNX}
  grep -v LITE_RUNTIME /usr/lib/python3/dist-packages/onnx/onnx-ml.proto >onnx/onnx-ml.proto
  protoc --cpp_out=. onnx/onnx-ml.proto
  archive onnx_proto g++ -DNDEBUG -I. -I"$prefix/include" onnx/onnx-ml.pb.cc
  cp onnx/onnx-ml.pb.h /usr/include/onnx/onnx_pb.h "$prefix/include/onnx"
  take_licence python3-onnx
  cat >"$prefix/lib/cmake/ONNX/ONNXConfig.cmake" <<CMAKE
add_library(ONNX::onnx_proto INTERFACE IMPORTED)
target_compile_definitions(ONNX::onnx_proto INTERFACE ONNX_ML)
target_link_libraries(ONNX::onnx_proto INTERFACE "$prefix/lib/libonnx_proto.a" protobuf::libprotobuf)
CMAKE
}

build_opus() {
  fetch opus
  touch source/opus_buildtype.cmake # Version 1.3.1 was released without it.
  with_cmake OPUS_STACK_PROTECTOR=OFF OPUS_X86_MAY_HAVE_{AVX,SSE4_1}=OFF
}

build_libcsv() {
  fetch libcsv
  "$host-gcc-posix" -O2 -shared -static-libgcc source/libcsv.c -o "$prefix/bin/libcsv.dll" \
    -Wl,--out-implib,"$prefix/lib/libcsv.dll.a"
  cp source/csv.h "$prefix/include"
}

build_stb() {
  fetch libstb
  archive stb gcc -fwrapv -DSTB_IMAGE{,_WRITE}_IMPLEMENTATION -x c source/stb_{image.h,image_write.h,rect_pack_truetype.c}
  install -D -t "$prefix/include/stb" source/*.h
  sed "s|@prefix@|$prefix|; s|@libdir@|lib|; s|@includedir@|include/stb|" source/stb.pc.in >"$prefix/lib/pkgconfig/stb.pc"
}

build_imgui() {
  fetch imgui
  archive imgui g++ -Isource -I"$prefix/include" source/*.cpp source/backends/imgui_impl_{glfw,opengl3}.cpp
  install -D -t "$prefix/include/imgui" source/*.h source/backends/imgui_impl_{glfw,opengl3}.h
}

fill_bundle() {
  install -D -t "$work/bundle/bin" "$prefix"/bin/*.dll
  install -D -m 644 -t "$work/bundle/share/tensorpass/fonts" /usr/share/fonts/opentype/inter/Inter-{Regular,SemiBold}.otf \
    /usr/share/fonts/truetype/{dejavu/DejaVuSans{,Mono}.ttf,droid/DroidSansFallbackFull.ttf}
  local name
  for name in fonts-{dejavu-core,droid-fallback,inter} gcc-mingw-w64-base mingw-w64-common; do
    take_licence "$name"
  done
  # Debian's licence files refer to these.
  cp /usr/share/common-licenses/{Apache-2.0,GPL-3,LGPL-2.1} "$licences"
}

rm -f sources.fresh
step zlib build_zlib
library pcre2 PCRE2_BUILD_{PCRE2GREP,TESTS}=OFF PCRE2_SUPPORT_JIT=ON
library utf8proc
# Their headers take them for DLLs unless told otherwise.
step flags sed -i '/^Cflags:/s/$/ -DPCRE2_STATIC -DUTF8PROC_STATIC/' "$prefix"/lib/pkgconfig/lib{pcre2-8,utf8proc}.pc
library cli11 CLI11_BUILD_{DOCS,EXAMPLES,TESTS}=OFF
library flatbuffers FLATBUFFERS_BUILD_{FLATC,FLATHASH,TESTS}=OFF
library libzip ENABLE_{BZIP2,COMMONCRYPTO,GNUTLS,LZMA,MBEDTLS,OPENSSL,WINDOWS_CRYPTO}=OFF BUILD_{DOC,REGRESS,TOOLS}=OFF
step libstb build_stb
library libwebp WEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,EXTRAS,GIF2WEBP,IMG2WEBP,LIBWEBPMUX,VWEBP,WEBPINFO,WEBPMUX}=OFF
library libsamplerate LIBSAMPLERATE_EXAMPLES=OFF
library libogg INSTALL_DOCS=OFF
library libvorbis
library flac BUILD_CXXLIBS=OFF INSTALL_MANPAGES=OFF WITH_{FORTIFY_SOURCE,STACK_PROTECTOR}=OFF
step opus build_opus
# These two are under the LGPL, so each is a DLL that a user can replace.
step libcsv build_libcsv
library libsndfile BUILD_SHARED_LIBS=ON CMAKE_C_FLAGS=-DFLAC__NO_DLL CMAKE_SHARED_LINKER_FLAGS=-static \
  ENABLE_{CPACK,MPEG}=OFF INSTALL_MANPAGES=OFF
library glfw3 GLFW_BUILD_{DOCS,EXAMPLES,TESTS}=OFF
step imgui build_imgui
library libsdl2 SDL_{HAPTIC,HIDAPI,JOYSTICK,RENDER,SENSOR,SHARED,TEST}=OFF
library imath IMATH_INSTALL_PKG_CONFIG=ON PYTHON=OFF
library openexr OPENEXR_{BUILD_TOOLS,INSTALL_EXAMPLES,INSTALL_TOOLS}=OFF OPENEXR_INSTALL_PKG_CONFIG=ON
library protobuf protobuf_BUILD_{PROTOC_BINARIES,TESTS}=OFF protobuf_WITH_ZLIB=OFF
step onnx build_onnx
# pkg-config escapes the spaces of a folder only if it works that folder out by itself.
step relocation sed -i "s|$prefix|\${pcfiledir}/../..|g" "$prefix"/lib/pkgconfig/*.pc
step bundle fill_bundle
