#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tp::kernels {

using Constants = std::map<std::string, int64_t, std::less<>>;

/// The text of a file in shaders/, with the two directives that go beyond GLSL expanded.
///
/// `#include "file"` pastes a file.
///
/// `#pragma unroll` before `for (int i = 0; i < COUNT; ++i) {` repeats the block with `i` a constant. Drivers differ in
/// what they unroll, and a register tile that is indexed in a loop ends up in memory. COUNT is a product of numbers and
/// of names in `constants`; the block ends at the next `}` that is indented as the `for` is.
std::string expand_shader(std::string_view name, const Constants& constants);

}  // namespace tp::kernels
