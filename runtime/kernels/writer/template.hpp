#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tp::kernels {

using Constants = std::map<std::string, int64_t, std::less<>>;

/// Returns the text of a file from shaders/, with these directives expanded.
///
/// `#include "file"` pastes in a file from shaders/library.
///
/// `#pragma unroll` before `for (int i = 0; i < COUNT; ++i) {` repeats the block with `i` as a constant. Drivers differ
/// in what they unroll, and a register tile that is indexed in a real loop ends up in memory. COUNT is a product of
/// numbers and of names in `constants`. The block ends at the next `}` that has the same indentation as the `for`.
///
/// `#if NAME`, where NAME is in `constants`, keeps only the branch that is taken, so that a shader shows only its own
/// code.
///
/// A shader may hold several copies of a file. `copy` numbers them, and replaces each `$`.
std::string expand_shader(std::string_view name, const Constants& constants, std::optional<size_t> copy = {});

}  // namespace tp::kernels
