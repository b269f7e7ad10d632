#include "runtime/execute/preparing/program_folder.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <tuple>
#include <utility>

#include "runtime/model/file.hpp"

namespace tp::execute {
namespace {

namespace fs = std::filesystem;

/// Whether the file has the name of one of our entries. The host may keep other files in the same folder.
bool is_entry(const fs::path& path) {
    const std::string key = to_utf8(path.stem());
    return path.extension() == ".program" && key.size() == 32 && key.find_first_not_of("0123456789abcdef") == key.npos;
}

}  // namespace

std::vector<std::byte> ProgramFolder::load(const std::string& key) {
    try {
        const fs::path path = folder_ / (key + ".program");
        const Bytes bytes = read_file(path, kMaxProgramBytes);
        std::error_code ignored;  // The folder may be read-only.
        fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
        return {bytes.span().begin(), bytes.span().end()};
    } catch (const Error&) {
        return {};
    }
}

void ProgramFolder::store(const std::string& key, std::vector<std::byte> bytes) {
    writer_.post([this, key, bytes = std::move(bytes)] {
        try {
            fs::create_directories(folder_);
            write_file(folder_ / (key + ".program"), bytes);
            if (bytes_) *bytes_ += bytes.size();
            if (!bytes_ || *bytes_ > kLimitBytes) trim();
        } catch (const std::exception& error) {
            // Memory may be what ran out, so the message takes none.
            std::array<char, 1024> message{};
            std::snprintf(message.data(), message.size(), "compiled programs are not being cached: %s", error.what());
            if (warn_) std::exchange(warn_, nullptr)(message.data());
        }
    });
}

void ProgramFolder::trim() {
    std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
    uint64_t total = 0;
    // Another process may delete a file at any time.
    std::error_code gone;
    for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
        const uint64_t size = file.file_size(gone);
        if (gone || !is_entry(file.path())) continue;
        entries.emplace_back(file.last_write_time(gone), size, file.path());
        total += size;
    }
    std::ranges::sort(entries);
    const uint64_t wanted = total > kLimitBytes ? kLimitBytes / 4 * 3 : total;
    for (const auto& [time, size, path] : entries) {
        if (total <= wanted) break;
        fs::remove(path, gone);
        total -= size;
    }
    bytes_ = total;
}

}  // namespace tp::execute
