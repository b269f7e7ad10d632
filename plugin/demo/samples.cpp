#include "plugin/demo/samples.hpp"

#include <filesystem>

namespace tp::demo {

std::string sample_path(const char* name) {
    std::error_code ignored;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
    return program.parent_path().parent_path() / "share/tensorpass/samples" / name;
}

}  // namespace tp::demo
