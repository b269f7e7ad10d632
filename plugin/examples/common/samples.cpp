#include "plugin/examples/common/samples.hpp"

#include <filesystem>

namespace tp::example {

std::string sample_path(const char* name) {
    std::error_code ignored;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
    return program.parent_path().parent_path() / "share/tensorpass/samples" / name;
}

}  // namespace tp::example
