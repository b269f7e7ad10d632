#pragma once

#include <string>

namespace tp::demo {

/// Returns the path of a sample file. It is found relative to the running program, so this works both in the build
/// folder and in an installation.
std::string sample_path(const char* name);

}  // namespace tp::demo
