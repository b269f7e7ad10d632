#include "runtime/execute/preparing/program_folder.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include "runtime/model/file.hpp"

namespace tp::execute {

std::vector<std::byte> ProgramFolder::load(const std::string& key) {
    try {
        const Bytes bytes = read_file(folder_ / (key + ".program"), kMaxProgramBytes);
        return {bytes.span().begin(), bytes.span().end()};
    } catch (const Error&) {
        return {};
    }
}

void ProgramFolder::store(const std::string& key, std::vector<std::byte> bytes) {
    writer_.post([this, key, bytes = std::move(bytes)] {
        try {
            std::filesystem::create_directories(folder_);
            write_file(folder_ / (key + ".program"), bytes);
        } catch (const std::exception& error) {
            // Memory may be what ran out, so the message takes none.
            std::array<char, 1024> message{};
            std::snprintf(message.data(), message.size(), "compiled programs are not being cached: %s", error.what());
            if (warn_) std::exchange(warn_, nullptr)(message.data());
        }
    });
}

}  // namespace tp::execute
