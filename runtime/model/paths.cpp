#include "runtime/model/paths.hpp"

#include <algorithm>

#include "runtime/model/error.hpp"

#ifdef _WIN32
#include <windows.h>
#endif

namespace tp {

namespace fs = std::filesystem;

#ifdef _WIN32
namespace {

bool is_on_network(const fs::path& path) {
    return path.native().size() > 2 && path.native().find_first_not_of(L"/\\") == 2;
}

/// Returns the drive or the share of a real path. No ".." leads out of either.
std::wstring volume_of(const fs::path& path) {
    const std::wstring& name = path.native();
    return is_on_network(path) ? name.substr(0, name.find(L'\\', name.find(L'\\', 2) + 1)) : path.root_name().native();
}

}  // namespace

// Unlike the standard library, Windows replaces what is not Unicode, and does not throw.
fs::path path_from_utf8(std::string_view text) {
    const auto bytes = static_cast<int>(text.size());
    std::wstring wide(bytes, L'\0');
    wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), bytes, wide.data(), bytes));
    return wide;
}

std::string to_utf8(const fs::path& path) {
    const auto units = static_cast<int>(path.native().size());
    std::string text(3 * path.native().size(), '\0');
    text.resize(WideCharToMultiByte(CP_UTF8, 0, path.c_str(), units, text.data(), 3 * units, nullptr, nullptr));
    std::ranges::replace(text, '\\', '/');
    return text;
}

fs::path absolute_path(const fs::path& path) {
    return is_on_network(path) ? path : fs::absolute(path);
}

fs::path normal_path(const fs::path& path) {
    if (!is_on_network(path)) return path.lexically_normal();
    return L"\\\\" + fs::path(path.native().substr(2)).lexically_normal().native();
}

fs::path real_path(const fs::path& path, std::error_code& error) {
    constexpr DWORD kLongestPath = 32768;
    error.clear();
    std::wstring name(kLongestPath, L'\0');
    HANDLE file = CreateFileW(path.c_str(), 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
    name.resize(file != INVALID_HANDLE_VALUE ? GetFinalPathNameByHandleW(file, name.data(), kLongestPath, 0) : 0);
    if (file != INVALID_HANDLE_VALUE) CloseHandle(file);
    if (name.starts_with(LR"(\\?\UNC\)")) return L"\\\\" + name.substr(8);
    if (name.starts_with(LR"(\\?\)")) return name.substr(4);
    return normal_path(absolute_path(path.empty() ? "." : path));
}

fs::path path_in(const fs::path& folder, std::string_view path) {
    const fs::path given = path_from_utf8(path);
    // Windows takes ".." as text, so the folder's links are resolved first.
    std::error_code ignored;
    return is_on_network(given) ? given : real_path(folder, ignored) / given;
}

fs::path path_from(const fs::path& folder, const fs::path& path, std::error_code& error) {
    const fs::path from = real_path(folder, error);
    const fs::path to = real_path(path, error);
    return volume_of(from) == volume_of(to) ? to.lexically_proximate(from) : to;
}
#else
fs::path path_from_utf8(std::string_view text) {
    return std::u8string(text.begin(), text.end());
}

std::string to_utf8(const fs::path& path) {
    return path.generic_string();
}

fs::path absolute_path(const fs::path& path) {
    return fs::absolute(path);
}

fs::path normal_path(const fs::path& path) {
    return path.lexically_normal();
}

fs::path real_path(const fs::path& path, std::error_code& error) {
    return fs::weakly_canonical(path, error);
}

fs::path path_in(const fs::path& folder, std::string_view path) {
    return folder / path_from_utf8(path);
}

fs::path path_from(const fs::path& folder, const fs::path& path, std::error_code& error) {
    return fs::proximate(path, folder, error);
}
#endif

std::string quote_path(const fs::path& path) {
    return quote(to_utf8(path));
}

}  // namespace tp
