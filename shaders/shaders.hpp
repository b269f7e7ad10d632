#pragma once

#include <string_view>

namespace tp::shaders {

/// The text of a GLSL file of this folder, such as "conv.comp"; empty if there is none.
std::string_view source(std::string_view name);

}  // namespace tp::shaders
