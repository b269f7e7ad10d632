#include "runtime/gl/programs.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

constexpr int kMaxIdlePrograms = 256;

struct SavedHeader {
    /// Covers all that follows it, and the key too, so that the intact entry of another program is also a miss.
    uint64_t checksum;
    uint64_t format;
};

uint64_t checksum_of(std::span<const std::byte> saved, std::string_view key) {
    const uint64_t seed = XXH3_64bits(key.data(), key.size());
    return XXH3_64bits_withSeed(saved.data() + sizeof(uint64_t), saved.size() - sizeof(uint64_t), seed);
}

std::string store_key(const Api& gl, const std::string& source) {
    const std::string driver = gl.renderer + "\n" + gl.version;
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(source.data(), source.size(), XXH3_64bits(driver.data(), driver.size()));
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

Program::Program(const Api& gl) : gl_(gl), name_(gl.CreateProgram()) {
    gl.require_made(name_ != 0);
}

Program::~Program() {
    if (!gl_.lost) gl_.DeleteProgram(name_);
    ++gl_.deletions;
}

bool Program::finish_linking() {
    GLint linked = GL_FALSE;
    gl_.GetProgramiv(name_, GL_LINK_STATUS, &linked);
    has_numbers_ = linked && gl_.GetUniformLocation(name_, "u_numbers") >= 0;
    return linked;
}

void Program::compile(const std::string& source, std::string_view purpose) {
    const GLuint shader = gl_.CreateShader(GL_COMPUTE_SHADER);
    gl_.require_made(shader != 0);
    const char* text = source.c_str();
    gl_.ShaderSource(shader, 1, &text, nullptr);
    gl_.CompileShader(shader);
    gl_.AttachShader(name_, shader);
    gl_.ProgramParameteri(name_, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    gl_.LinkProgram(name_);
    const bool linked = finish_linking();
    std::array<char, 600> shader_log{};
    std::array<char, 200> link_log{};
    if (!linked) {
        gl_.GetShaderInfoLog(shader, shader_log.size(), nullptr, shader_log.data());
        gl_.GetProgramInfoLog(name_, link_log.size(), nullptr, link_log.data());
    }
    gl_.DetachShader(name_, shader);
    gl_.DeleteShader(shader);
    if (!linked)
        throw Error(fmt::format("the driver ({}) could not compile the shader of {}: {}{}", gl_.renderer, purpose,
                                shader_log.data(), link_log.data()));
}

std::vector<std::byte> Program::save(std::string_view key) const {
    GLint length = 0;
    gl_.GetProgramiv(name_, GL_PROGRAM_BINARY_LENGTH, &length);
    if (length <= 0) return {};
    std::vector<std::byte> saved(sizeof(SavedHeader) + length);
    GLenum format = 0;
    gl_.GetProgramBinary(name_, length, nullptr, &format, saved.data() + sizeof(SavedHeader));
    SavedHeader header{0, format};
    std::memcpy(saved.data(), &header, sizeof header);
    header.checksum = checksum_of(saved, key);
    std::memcpy(saved.data(), &header, sizeof header);
    return saved;
}

bool Program::load(std::span<const std::byte> saved, std::string_view key) {
    SavedHeader header{};
    if (saved.size() <= sizeof header) return false;
    std::memcpy(&header, saved.data(), sizeof header);
    // A format that the driver does not list would leave a GL error for the host to find.
    std::vector<GLint> formats(gl_.integer(GL_NUM_PROGRAM_BINARY_FORMATS));
    if (!formats.empty()) gl_.GetIntegerv(GL_PROGRAM_BINARY_FORMATS, formats.data());
    if (header.checksum != checksum_of(saved, key) ||
        std::ranges::count(formats, static_cast<GLint>(header.format)) == 0)
        return false;
    gl_.ProgramBinary(name_, header.format, saved.data() + sizeof header,
                      static_cast<GLsizei>(saved.size() - sizeof header));
    return finish_linking();
}

std::shared_ptr<const Program> ProgramCache::find(const std::string& source) {
    const std::lock_guard lock(mutex_);
    const auto found = programs_.find(source);
    return found == programs_.end() ? nullptr : found->second;
}

std::shared_ptr<const Program> ProgramCache::build(const std::string& source, std::string_view name) {
    auto program = std::make_shared<Program>(gl_);
    const std::string key = store_key(gl_, source);
    if (store_ != nullptr && program->load(store_->load(key), key)) {
        ++loaded_;
    } else {
        program->compile(source, name);
        ++compiled_;
        std::vector<std::byte> saved = store_ != nullptr ? program->save(key) : std::vector<std::byte>{};
        if (!saved.empty()) store_->store(key, std::move(saved));
    }
    gl_.label(GL_PROGRAM, program->name(), name);
    return program;
}

void ProgramCache::add(const std::string& source, std::shared_ptr<const Program> program) {
    const std::lock_guard lock(mutex_);
    const auto idle = [](const auto& entry) { return entry.second.use_count() == 1; };
    if (std::ranges::count_if(programs_, idle) > kMaxIdlePrograms) std::erase_if(programs_, idle);
    programs_.emplace(source, std::move(program));
}

}  // namespace tp::gl
