#include "runtime/gl/programs.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

// From KHR_parallel_shader_compile, which OpenGL 4.3 does not include.
constexpr GLenum kCompletionStatus = 0x91B1;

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
    if (!gl_.lost && shader_ != 0) gl_.DeleteShader(shader_);
    if (!gl_.lost) gl_.DeleteProgram(name_);
    ++gl_.deletions;
}

bool Program::finish_linking() {
    GLint linked = GL_FALSE;
    gl_.GetProgramiv(name_, GL_LINK_STATUS, &linked);
    has_numbers_ = linked && gl_.GetUniformLocation(name_, "u_numbers") >= 0;
    return linked;
}

void Program::start_compiling(const std::string& source) {
    shader_ = gl_.CreateShader(GL_COMPUTE_SHADER);
    gl_.require_made(shader_ != 0);
    const char* text = source.c_str();
    gl_.ShaderSource(shader_, 1, &text, nullptr);
    gl_.CompileShader(shader_);
    gl_.AttachShader(name_, shader_);
    gl_.ProgramParameteri(name_, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    gl_.LinkProgram(name_);
}

bool Program::is_complete() const {
    GLint complete = GL_TRUE;
    if (gl_.has_parallel_compile) gl_.GetProgramiv(name_, kCompletionStatus, &complete);
    return complete;
}

void Program::finish_compiling(std::string_view purpose) {
    if (!finish_linking()) {
        std::array<char, 600> shader_log{};
        std::array<char, 200> link_log{};
        gl_.GetShaderInfoLog(shader_, shader_log.size(), nullptr, shader_log.data());
        gl_.GetProgramInfoLog(name_, link_log.size(), nullptr, link_log.data());
        throw Error(fmt::format("the driver ({}) could not compile the shader of {}: {}{}", gl_.renderer, purpose,
                                shader_log.data(), link_log.data()));
    }
    gl_.DetachShader(name_, shader_);
    gl_.DeleteShader(std::exchange(shader_, 0));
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
    if (found == programs_.end()) return nullptr;
    found->second.wanted = ++clock_;
    return found->second.program;
}

bool ProgramCache::compiles_in_parallel() const {
    return gl_.has_parallel_compile;
}

std::shared_ptr<ProgramBuild> ProgramCache::start(const std::string& source) {
    const std::string key = store_key(gl_, source);
    std::unique_lock lock(mutex_);
    std::erase_if(builds_, [](const auto& entry) { return entry.second.expired(); });
    const auto found = builds_.find({std::this_thread::get_id(), key});
    if (found != builds_.end()) return found->second.lock();
    lock.unlock();

    auto build = std::make_shared<ProgramBuild>(gl_);
    build->key_ = key;
    build->compiling_ = store_ == nullptr || !build->program_->load(store_->load(key), key);
    if (build->compiling_) {
        build->program_->start_compiling(source);
    } else {
        ++loaded_;
    }
    lock.lock();
    builds_.emplace(std::pair(std::this_thread::get_id(), key), build);
    return build;
}

std::shared_ptr<const Program> ProgramCache::finish(ProgramBuild& build, std::string_view name) {
    {
        // If this build fails, the next attempt must start afresh.
        const std::lock_guard lock(mutex_);
        builds_.erase({std::this_thread::get_id(), build.key_});
    }
    Program& program = *build.program_;
    if (build.compiling_) {
        program.finish_compiling(name);
        build.compiling_ = false;
        ++compiled_;
        std::vector<std::byte> saved = store_ != nullptr ? program.save(build.key_) : std::vector<std::byte>{};
        if (!saved.empty()) store_->store(build.key_, std::move(saved));
    }
    gl_.label(GL_PROGRAM, program.name(), name);
    return build.program_;
}

void ProgramCache::trim() {
    const std::lock_guard lock(mutex_);
    std::erase_if(programs_, [](const auto& entry) { return entry.second.program.use_count() == 1; });
}

void ProgramCache::add(const std::string& source, std::shared_ptr<const Program> program) {
    const std::lock_guard lock(mutex_);
    ++clock_;
    size_t idle = 0;
    auto oldest = programs_.end();
    for (auto entry = programs_.begin(); entry != programs_.end(); ++entry) {
        if (entry->second.program.use_count() > 1) {
            entry->second.wanted = clock_;
            continue;
        }
        ++idle;
        if (oldest == programs_.end() || entry->second.wanted < oldest->second.wanted) oldest = entry;
    }
    // One program goes for each that comes, so the cache does not grow, and no frame deletes many.
    if (idle >= kMaxIdlePrograms) programs_.erase(oldest);
    programs_.emplace(source, Entry{std::move(program), clock_});
}

}  // namespace tp::gl
