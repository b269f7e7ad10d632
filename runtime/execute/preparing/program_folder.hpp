#pragma once

#include <filesystem>
#include <optional>

#include "runtime/execute/preparing/worker.hpp"
#include "runtime/gl/programs.hpp"

namespace tp::execute {

/// Programs as files in a folder. Writes are atomic, so processes can share it, and happen on a thread of their own.
/// When the files pass a limit, those that were loaded or stored longest ago are deleted.
class ProgramFolder : public gl::ProgramStore {
public:
    static constexpr uint64_t kLimitBytes = uint64_t{256} << 20;

    /// `warn` hears of the first entry that cannot be written, on that thread.
    ProgramFolder(std::filesystem::path folder, std::function<void(const char*)> warn)
        : folder_(std::move(folder)), warn_(std::move(warn)) {}

    std::vector<std::byte> load(const std::string& key) override;
    void store(const std::string& key, std::vector<std::byte> bytes) override;

private:
    /// Measures the folder, and if it is past the limit, cuts it to three quarters of that.
    void trim();

    std::filesystem::path folder_;
    std::function<void(const char*)> warn_;
    /// What the folder held when it was last measured, plus what has been stored since. Only the writer uses it.
    std::optional<uint64_t> bytes_;
    Worker writer_;
};

/// No driver's program comes near this; a larger entry is damaged.
constexpr size_t kMaxProgramBytes = size_t{64} << 20;

}  // namespace tp::execute
