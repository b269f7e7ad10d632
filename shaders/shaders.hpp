#pragma once

#include <string_view>

namespace tp::shaders {

/// Returns the text of a file in kernels/ or library/, given its name alone, such as "conv.comp". It is empty if there
/// is no such file.
std::string_view source(std::string_view name);

}  // namespace tp::shaders
