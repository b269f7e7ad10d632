#pragma once

#include <filesystem>
#include <string>

namespace tp::demo {

/// Returns the folder share/tensorpass. It is found relative to the running program, so this works both in the build
/// folder and in an installation.
std::filesystem::path data_folder();

/// Returns the path of a sample file, in UTF-8.
std::string sample_path(const char* name);

}  // namespace tp::demo
