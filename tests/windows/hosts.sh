# shellcheck shell=bash disable=SC2154 # check.sh sources this, and sets the variables.
# Builds games against the unpacked package, and plays them.

# exports DLL
exports() { x86_64-w64-mingw32-objdump -p "$package/bin/$1" | grep -oP '^\s+\[ *\d+\] \K[^+]\S*$' | sort; }
# pinned LIST
pinned() { grep -oP '^FUNCTION\(\K\w+' "$source_dir/tests/abi/$1" | sort; }

echo "== The DLLs export the API, and nothing else"
diff <(exports libtensorpass.dll) <(pinned surface.def)
diff <(exports libtensorpass_text.dll) <(pinned text_surface.def)

echo "== The headers may come before or after windows.h"
for order in 'windows.h tensorpass_text.hpp' 'tensorpass_text.hpp windows.h'; do
  read -r first second <<<"$order"
  echo 'static_assert(TP_VERSION >= 10000);' | x86_64-w64-mingw32-g++-posix -x c++ -std=c++20 -fsyntax-only -Wall -Werror \
    -I "$package/include" -include "$first" -include "$second" -include tensorpass_inspect.h -
done

echo "== A game that MinGW builds"
cross=(-DCMAKE_PREFIX_PATH="$package" -DTENSORPASS_PROGRAM="$build/bin/tensorpass")
configure_game mingw --toolchain "$source_dir/plugin/cmake/mingw-w64.cmake" "${cross[@]}"
ninja -C mingw
cp "$package/bin/libtensorpass.dll" mingw/minimal/tensorpass-minimal.exe mingw
cp -r game/assets "$home"
cp mingw/assets/policy.tpass "$home/política.tpass"
gives_action wine mingw/tensorpass-minimal.exe "$home\\política.tpass"
gives_action wine mingw/own_context.exe "$home\\política.tpass"
wine mingw/release_tensorpass_static.exe "$home" "$home/кэш" | tee -a /dev/stderr | grep -q ' 0 loaded'
ls "$home"/кэш/*.program >/dev/null
wine mingw/release_tensorpass.exe "$home" "$home/кэш" | tee -a /dev/stderr | grep -q ': 0 programs compiled'

echo "== A game with Microsoft's ABI and import libraries"
cmake -S "$here/microsoft" -B microsoft -G Ninja --toolchain "$here/microsoft/clang-cl.cmake" --log-level=WARNING \
  -DCMAKE_BUILD_TYPE=Release "${cross[0]}"
ninja -C microsoft
cp "$package"/bin/libtensorpass*.dll mingw/assets/policy.tpass microsoft
(cd microsoft && timeout 600 wine game.exe)
