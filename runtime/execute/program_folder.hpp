#pragma once

#include <filesystem>

#include "runtime/execute/worker.hpp"
#include "runtime/gl/programs.hpp"

namespace tp::execute {

/// Programs as files in a folder. Writes are atomic, so processes can share it, and happen on a thread of their own.
class ProgramFolder : public gl::ProgramStore {
public:
    explicit ProgramFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

    std::vector<std::byte> load(const std::string& key) override;
    void store(const std::string& key, std::vector<std::byte> bytes) override;

private:
    std::filesystem::path folder_;
    Worker writer_;
};

/// No driver's program comes near this; a larger entry is damaged.
constexpr size_t kMaxProgramBytes = size_t{64} << 20;

}  // namespace tp::execute
