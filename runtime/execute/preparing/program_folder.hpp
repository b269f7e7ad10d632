#pragma once

#include <filesystem>

#include "runtime/execute/preparing/worker.hpp"
#include "runtime/gl/programs.hpp"

namespace tp::execute {

/// Programs as files in a folder. Writes are atomic, so processes can share it, and happen on a thread of their own.
class ProgramFolder : public gl::ProgramStore {
public:
    /// `warn` hears of the first entry that cannot be written, on that thread.
    ProgramFolder(std::filesystem::path folder, std::function<void(const char*)> warn)
        : folder_(std::move(folder)), warn_(std::move(warn)) {}

    std::vector<std::byte> load(const std::string& key) override;
    void store(const std::string& key, std::vector<std::byte> bytes) override;

private:
    std::filesystem::path folder_;
    std::function<void(const char*)> warn_;
    Worker writer_;
};

/// No driver's program comes near this; a larger entry is damaged.
constexpr size_t kMaxProgramBytes = size_t{64} << 20;

}  // namespace tp::execute
