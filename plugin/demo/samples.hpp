#pragma once

#include <string>

namespace tp::demo {

/// A sample's file, found from where the running program lies: in the build folder, or wherever it is installed.
std::string sample_path(const char* name);

}  // namespace tp::demo
