#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "runtime/gl/api.hpp"

namespace tp::gl {

/// A linked compute program.
class Program {
public:
    /// Throws with the driver's log.
    Program(const Api& gl, const std::string& source);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program() { gl_.DeleteProgram(name_); }

    GLuint name() const { return name_; }
    /// False if the compiler dropped the array of uniforms at location 1, which must then not be set.
    bool has_numbers() const { return has_numbers_; }

private:
    const Api& gl_;
    GLuint name_;
    bool has_numbers_ = false;
};

/// Programs by their source. Those that nothing uses stay for a while, since shapes and models come back.
class ProgramCache {
public:
    explicit ProgramCache(const Api& gl) : gl_(gl) {}

    std::shared_ptr<const Program> get(const std::string& source);

    uint64_t compiled() const { return compiled_; }

private:
    const Api& gl_;
    std::unordered_map<std::string, std::shared_ptr<const Program>> programs_;
    uint64_t compiled_ = 0;
};

}  // namespace tp::gl
