#!/usr/bin/env bash
# usage: warnings.sh COMPILER...
# Checks that the public headers, and TP_INIT of each struct, draw no warning in C or C++.
set -euo pipefail
cd "$(dirname "$0")/../.."

flags=(-fsyntax-only -Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual -Wundef
  -Iplugin/include -Iplugin/text/include -Ieditor/inspector/include)
cxx=(-x c++ -Wold-style-cast -Wzero-as-null-pointer-constant -Wextra-semi)

structs=$(grep -h -A1 '^typedef struct .* {' plugin/{.,text}/include/*.h | grep -B1 'uint32_t size;' | grep -oP 'struct \K\w+')
c_source=$'#include <tensorpass_inspect.h>\n#include <tensorpass_text.h>'
for name in $structs; do
  c_source+=$'\n'"$name a_$name = TP_INIT($name);"
done
cxx_source="$c_source
#include <tensorpass_inspector.hpp>
#include <tensorpass_text.hpp>
constexpr tp_model_desc kConstant = TP_INIT(tp_model_desc);
static_assert(kConstant.size == sizeof(tp_model_desc) && !kConstant.path);
std::vector<float> use(tensorpass::Instance& instance, std::vector<float>& values, const std::string& name) {
    instance.write(name, values);
    instance.write_state(name, 0, 1, values);
    instance.read_state(name, 0, 1, values);
    instance.poll_readback(name, values);
    return instance.read<float>(name);
}"

for compiler; do
  echo "$compiler"
  for standard in c99 c17; do
    "$compiler" "${flags[@]}" -x c -std=$standard -Wstrict-prototypes - <<<"$c_source"
  done
  "$compiler" "${flags[@]}" "${cxx[@]}" -std=c++11 - <<<"$c_source"
  "$compiler" "${flags[@]}" "${cxx[@]}" -std=c++17 - <<<"$cxx_source"
  "$compiler" "${flags[@]}" "${cxx[@]}" -std=c++20 -fno-exceptions -fno-rtti - <<<"$cxx_source"
done
