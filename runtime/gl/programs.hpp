#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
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

    /// If it does not compile, this throws an Error that holds `purpose` and the driver's log.
    void compile(const std::string& source, std::string_view purpose);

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
    bool has_numbers_ = false;
};

/// Keeps programs from one process to the next. Neither function fails: a fault is only a miss.
class ProgramStore {
public:
    virtual ~ProgramStore() = default;
    virtual std::vector<std::byte> load(const std::string& key) = 0;
    virtual void store(const std::string& key, std::vector<std::byte> bytes) = 0;
};

/// Holds programs by their source. Any thread that has a context of the share group current may use it. Programs that
/// nothing uses stay for a while, since shapes and models come back.
class ProgramCache {
public:
    /// `store` may be null.
    ProgramCache(const Driver& driver, ProgramStore* store) : gl_(driver.api()), store_(store) {}

    /// Gives null if the cache does not hold the program.
    std::shared_ptr<const Program> find(const std::string& source);

    /// Loads or compiles a program, which others see only once it is added.
    std::shared_ptr<const Program> build(const std::string& source, std::string_view name);
    void add(const std::string& source, std::shared_ptr<const Program> program);

    uint64_t compiled() const { return compiled_; }
    uint64_t loaded() const { return loaded_; }

private:
    const Api& gl_;
    ProgramStore* store_;
    std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<const Program>> programs_;
    std::atomic<uint64_t> compiled_ = 0;
    std::atomic<uint64_t> loaded_ = 0;
};

}  // namespace tp::gl
