#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "runtime/model/file.hpp"

// Helpers for tests of files and of refusals.
namespace tp::test {

/// A new, empty folder, removed with all it holds at the end of the test.
class Scratch {
public:
    Scratch() {
        std::random_device random;
        do {
            folder_ = std::filesystem::temp_directory_path() / fmt::format("tensorpass-test-{:08x}", random());
        } while (!std::filesystem::create_directory(folder_));
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        std::filesystem::remove_all(folder_, ignored);
    }

    const std::filesystem::path& path() const { return folder_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return folder_ / name; }

    /// Writes a file, creating any folders that its name needs, and returns its path.
    std::filesystem::path write(const std::filesystem::path& name, std::string_view contents) const {
        std::filesystem::create_directories((folder_ / name).parent_path());
        write_file(folder_ / name, std::as_bytes(std::span(contents)));
        return folder_ / name;
    }

    std::string read(const std::filesystem::path& name) const {
        return std::string(as_text(read_file(folder_ / name).span()));
    }

    /// Returns the sorted names in a folder.
    std::vector<std::string> list(const std::filesystem::path& name = ".") const {
        std::vector<std::string> names;
        for (const auto& entry : std::filesystem::directory_iterator(folder_ / name)) {
            names.push_back(to_utf8(entry.path().filename()));
        }
        std::sort(names.begin(), names.end());
        return names;
    }

private:
    std::filesystem::path folder_;
};

/// Checks that `action` is refused, with a message that holds `text`.
template <typename Action>
void check_refused(Fault fault, const std::string& text, Action action) {
    INFO("expected a refusal with: ", text);
    try {
        action();
        FAIL_CHECK("it was not refused");
    } catch (const Error& error) {
        const std::string message = error.what();
        INFO(message);
        CHECK(error.fault() == fault);
        CHECK(message.find(text) != std::string::npos);
    }
}

}  // namespace tp::test
