#include "plugin/demo/samples.hpp"

#ifdef _WIN32
#include <windows.h>
#endif

#include "runtime/model/file.hpp"

namespace tp::demo {
namespace {

std::filesystem::path program_path() {
#ifdef _WIN32
    constexpr DWORD kLongestPath = 32768;
    std::wstring path(kLongestPath, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
    return path;
#else
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored);
#endif
}

}  // namespace

std::filesystem::path data_folder() {
    return program_path().parent_path().parent_path() / "share" / "tensorpass";
}

std::string sample_path(const char* name) {
    return to_utf8(data_folder() / "samples" / name);
}

}  // namespace tp::demo
