#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "runtime/gl/driver.hpp"

namespace tp::gl {

/// A linked compute program.
class Program {
public:
    explicit Program(const Api& gl);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program();

    /// Gives the source to the driver, which may go on compiling it after this returns.
    void start_compiling(const std::string& source);
    /// False while the driver says that it is still at work on the program. This never waits.
    bool is_complete() const;
    /// Waits for the compiler. If it failed, this throws an Error that holds `purpose` and the driver's log.
    void finish_compiling(std::string_view purpose);

    /// Gives the bytes that load() takes: a checksum, the driver's format and its binary. They are empty if the driver
    /// gives no binary.
    std::vector<std::byte> save(std::string_view key) const;
    /// Returns false for bytes that are damaged, are from another driver, or were saved under another key.
    bool load(std::span<const std::byte> saved, std::string_view key);

    Name name() const { return name_; }
    /// False if the compiler dropped the array of uniforms at location 1, which must then not be set.
    bool has_numbers() const { return has_numbers_; }

private:
    bool finish_linking();

    const Api& gl_;
    Name name_;
    /// The shader is kept until compiling has succeeded, for its log.
    Name shader_ = 0;
    bool has_numbers_ = false;
};

/// Keeps programs from one process to the next. Neither function fails: a fault is only a miss.
class ProgramStore {
public:
    virtual ~ProgramStore() = default;
    virtual std::vector<std::byte> load(const std::string& key) = 0;
    virtual void store(const std::string& key, std::vector<std::byte> bytes) = 0;
};

/// A program that has been started, and that the driver may still be compiling.
class ProgramBuild {
public:
    explicit ProgramBuild(const Api& gl) : program_(std::make_shared<Program>(gl)) {}

    bool is_complete() const { return program_->is_complete(); }

private:
    friend class ProgramCache;

    std::shared_ptr<Program> program_;
    /// The program's name in the store.
    std::string key_;
    bool compiling_ = false;
};

/// Holds programs by their source. Any thread that has a context of the share group current may use it. Of the programs
/// that nothing uses, it keeps the kMaxIdlePrograms that were wanted last, since shapes and models come back.
class ProgramCache {
public:
    static constexpr size_t kMaxIdlePrograms = 256;

    /// `store` may be null.
    ProgramCache(const Driver& driver, ProgramStore* store) : gl_(driver.api()), store_(store) {}

    /// Gives null if the cache does not hold the program.
    std::shared_ptr<const Program> find(const std::string& source);

    /// True if the driver compiles on threads of its own, so that it pays to start several programs at once.
    bool compiles_in_parallel() const;
    /// Loads a program, or starts to compile it. If this thread has already started the same one, it gives that build.
    std::shared_ptr<ProgramBuild> start(const std::string& source);
    /// Waits for a build of this thread's, and throws if it failed. Others see the program only once it is added.
    std::shared_ptr<const Program> finish(ProgramBuild& build, std::string_view name);
    void add(const std::string& source, std::shared_ptr<const Program> program);

    /// Deletes the programs that nothing uses.
    void trim();

    uint64_t compiled() const { return compiled_; }
    uint64_t loaded() const { return loaded_; }

private:
    struct Entry {
        std::shared_ptr<const Program> program;
        /// The value of `clock_` when it was last asked for, or seen to be in use.
        uint64_t wanted = 0;
    };

    const Api& gl_;
    ProgramStore* store_;
    std::mutex mutex_;
    std::unordered_map<std::string, Entry> programs_;
    uint64_t clock_ = 0;
    std::map<std::pair<std::thread::id, std::string>, std::weak_ptr<ProgramBuild>> builds_;
    std::atomic<uint64_t> compiled_ = 0;
    std::atomic<uint64_t> loaded_ = 0;
};

}  // namespace tp::gl
