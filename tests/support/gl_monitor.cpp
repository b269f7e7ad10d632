#include "tests/support/gl_monitor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>
#include <utility>

#include "tests/support/gl_hooks.hpp"
#include "tests/support/gl_replay.hpp"
#include "tests/support/shared_hazards.hpp"

namespace tp::test {
namespace {

using namespace hooks;
using Declarations = std::vector<Declaration>;

constexpr int kProblemsShown = 5;
constexpr GLuint kMaxWorkgroups = 65535;

/// These are kept for the whole process, because a program binary may outlive the monitor that saw its source.
Declarations& declarations_of_binary(const void* data, GLsizei size) {
    static std::map<size_t, Declarations> known;
    return known[std::hash<std::string_view>{}({static_cast<const char*>(data), static_cast<size_t>(size)})];
}

}  // namespace

class GlMonitor::Hooks {
public:
    explicit Hooks(GlMonitor& monitor) : self_(monitor), counts_(monitor.counts) {
        start();
        driver.Enable(GL_DEBUG_OUTPUT);
        driver.Enable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
        driver.DebugMessageCallback(on_message, this);
        hook_programs();
        hook_work();
        hook_buffers();
        hook_textures();
        hook_fences();
        hook_queries();
    }
    Hooks(const Hooks&) = delete;
    Hooks& operator=(const Hooks&) = delete;
    ~Hooks() { driver.DebugMessageCallback(nullptr, nullptr); }

    std::string take_problems() {
        if (const GLenum error = driver.GetError()) report(fmt::format("glGetError gives {:#x}", error));
        problem_count_ = 0;
        return std::exchange(problems_, {});
    }

    const SharedMemoryChecker& check_shared_memory() {
        if (!shared_memory_) shared_memory_.emplace([this](const std::string& problem) { report_in_command(problem); });
        return *shared_memory_;
    }

private:
    struct Timestamp {
        uint64_t time = 0;
        uint64_t clock_ns = 0;
    };

    static void on_message(GLenum, GLenum type, GLuint, GLenum, GLsizei, const GLchar* text, const void* hooks) {
        if (type == GL_DEBUG_TYPE_ERROR) static_cast<Hooks*>(const_cast<void*>(hooks))->report(text);
    }

    void report(const std::string& problem) {
        if (++problem_count_ <= kProblemsShown) problems_ += problem + "\n";
    }

    void report_in_command(const std::string& problem) {
        report(fmt::format("{}, after {} dispatches: {}", current_command, counts_.dispatches, problem));
    }

    void hook_programs() {
        TP_BEFORE_ANY(ShaderSource) = [this](GLuint shader, GLsizei count, auto* texts, const GLint* sizes) {
            const std::string glsl = joined_source(count, texts, sizes);
            const std::lock_guard lock(mutex_);
            declared_[shader] = parse_declarations(glsl);
        };
        TP_BEFORE_ANY(LinkProgram) = [this](GLuint program) {
            std::array<GLuint, 5> shaders{};
            GLsizei count = 0;
            driver.GetAttachedShaders(program, shaders.size(), &count, shaders.data());
            const std::lock_guard lock(mutex_);
            Declarations all;
            for (GLsizei i = 0; i < count; ++i) std::ranges::copy(declared_[shaders[i]], std::back_inserter(all));
            declared_[program] = all;
            used_.erase(program);
            if (on_watched_thread()) ++counts_.links;
        };
        TP_INSTEAD_ANY(GetProgramBinary) = [this](GLuint program, GLsizei room, GLsizei* size, GLenum* format,
                                                  void* data) {
            driver.GetProgramBinary(program, room, size, format, data);
            const std::lock_guard lock(mutex_);
            declarations_of_binary(data, size != nullptr ? *size : room) = declared_[program];
        };
        TP_BEFORE_ANY(ProgramBinary) = [this](GLuint program, GLenum, const void* data, GLsizei size) {
            const std::lock_guard lock(mutex_);
            declared_[program] = declarations_of_binary(data, size);
            used_.erase(program);
            if (on_watched_thread()) ++counts_.binaries;
        };
    }

    /// Notes that the current program is used, and returns it. Returns 0 on any thread but the watched one.
    GLuint use_program() {
        const GLuint program = replay_.integer(GL_CURRENT_PROGRAM);
        const std::lock_guard lock(mutex_);
        const bool first = used_.insert(program).second;
        if (!on_watched_thread()) return 0;
        counts_.first_uses += first ? 1 : 0;
        self_.trailing_barriers = 0;
        if (declared_[program].empty()) report_in_command("nothing is known of the program's resources");
        replay_.run_program(declared_[program], self_.minimum_limits);
        return program;
    }

    void hook_work() {
        TP_BEFORE_ANY(DispatchCompute) = [this](GLuint x, GLuint y, GLuint z) {
            const GLuint program = use_program();
            if (program == 0) return;
            if (self_.minimum_limits && std::max({x, y, z}) > kMaxWorkgroups) report_in_command("too many workgroups");
            if (self_.dispatch_ns) self_.clock_ns += self_.dispatch_ns(program, uint64_t{x} * y * z);
            ++counts_.dispatches;
        };
        TP_BEFORE_ANY(DispatchComputeIndirect) = [this](GLintptr offset) {
            if (use_program() == 0) return;
            replay_.touch({replay_.bound_buffer(GL_DISPATCH_INDIRECT_BUFFER), GL_COMMAND_BARRIER_BIT, false, offset,
                           offset + 12});
            ++counts_.indirect_dispatches;
            ++counts_.dispatches;
        };
        const auto draw = [this](auto...) {
            if (use_program() == 0) return;
            replay_.read_vertices();
            replay_.write_framebuffer();
            ++counts_.draws;
        };
        TP_BEFORE_ANY(DrawArrays) = draw;
        TP_BEFORE_ANY(DrawArraysInstanced) = draw;
        TP_INSTEAD(MemoryBarrier) = [this](GLbitfield bits) {
            if (++counts_.barriers == self_.dropped_barrier) return;
            self_.trailing_barriers |= bits;
            replay_.log.barrier(bits);
            driver.MemoryBarrier(bits);
        };
        TP_BEFORE(PushDebugGroup) = [this](auto...) { ++counts_.debug_groups; };

        const auto unknown = [this](auto...) { report_in_command("the monitor does not model this command"); };
        TP_BEFORE(DrawArraysIndirect) = unknown;
        TP_BEFORE(DrawElements) = unknown;
        TP_BEFORE(CopyTexSubImage2D) = unknown;
        TP_BEFORE(CopyTexSubImage3D) = unknown;
        TP_BEFORE(GenerateMipmap) = unknown;
        TP_BEFORE(TextureView) = unknown;
        TP_BEFORE(MapBuffer) = unknown;
    }

    Touch transfer(GLenum target, bool writes, int64_t offset, int64_t size) const {
        return {replay_.bound_buffer(target), GL_BUFFER_UPDATE_BARRIER_BIT, writes, offset, offset + size};
    }

    void access_from_cpu(const Touch& access, bool synchronised) {
        if (replay_.log.in_use_after(finished_, access)) {
            if (synchronised) ++counts_.waits;
            if (!synchronised) report_in_command("an unsynchronised mapping holds bytes that the GPU may still use");
        }
        counts_.readbacks += access.writes ? 0 : 1;
        replay_.touch(access);
    }

    void hook_buffers() {
        TP_INSTEAD(BufferData) = [this](GLenum target, GLsizeiptr size, const void* data, GLenum usage) {
            replay_.log.forget(replay_.bound_buffer(target));
            driver.BufferData(target, size, data, usage);
            if (data != nullptr || !self_.poison || size == 0) return;
            // This avoids glClearBufferData, because Mesa reads its value through the host's unpack state, and so out
            // of bounds.
            void* bytes = driver.MapBufferRange(target, 0, size, GL_MAP_WRITE_BIT);
            if (bytes == nullptr) return;
            std::memset(bytes, 0xff, size);
            driver.UnmapBuffer(target);
        };
        TP_BEFORE(DeleteBuffers) = [this](GLsizei count, const GLuint* names) {
            for (GLsizei i = 0; i < count; ++i) replay_.log.forget({GL_BUFFER, names[i]});
        };
        TP_BEFORE(BufferSubData) = [this](GLenum target, GLintptr offset, GLsizeiptr size, const void*) {
            replay_.touch(transfer(target, true, offset, size));
        };
        TP_BEFORE(ClearBufferData) = [this](GLenum target, auto...) {
            replay_.touch(transfer(target, true, 0, INT64_MAX));
        };
        TP_BEFORE(ClearBufferSubData) = [this](GLenum target, GLenum, GLintptr offset, GLsizeiptr size, auto...) {
            replay_.touch(transfer(target, true, offset, size));
        };
        TP_BEFORE(CopyBufferSubData) = [this](GLenum from, GLenum to, GLintptr source, GLintptr target, auto size) {
            self_.trailing_barriers = 0;
            counts_.copied_bytes += size;
            replay_.touch(transfer(from, false, source, size));
            replay_.touch(transfer(to, true, target, size));
        };
        TP_BEFORE(GetBufferSubData) = [this](GLenum target, GLintptr offset, GLsizeiptr size, void*) {
            access_from_cpu(transfer(target, false, offset, size), true);
        };
        TP_BEFORE(MapBufferRange) = [this](GLenum target, GLintptr offset, GLsizeiptr size, GLbitfield how) {
            if ((how & GL_MAP_INVALIDATE_BUFFER_BIT) != 0) replay_.log.forget(replay_.bound_buffer(target));
            access_from_cpu(transfer(target, (how & GL_MAP_WRITE_BIT) != 0, offset, size),
                            (how & GL_MAP_UNSYNCHRONIZED_BIT) == 0);
        };
    }

    void hook_textures() {
        const auto upload = [this](GLenum target, auto...) {
            replay_.touch({replay_.bound_buffer(GL_PIXEL_UNPACK_BUFFER), GL_PIXEL_BUFFER_BARRIER_BIT});
            replay_.touch({replay_.bound_texture(target), GL_TEXTURE_UPDATE_BARRIER_BIT, true});
        };
        TP_BEFORE(TexImage2D) = upload;
        TP_BEFORE(TexImage3D) = upload;
        TP_BEFORE(TexSubImage2D) = upload;
        TP_BEFORE(TexSubImage3D) = upload;
        const auto download = [this] {
            const GlObject pack = replay_.bound_buffer(GL_PIXEL_PACK_BUFFER);
            replay_.touch({pack, GL_PIXEL_BUFFER_BARRIER_BIT, true});
            if (pack.name != 0) return;
            ++counts_.waits;
            ++counts_.readbacks;
        };
        TP_BEFORE(GetTexImage) = [this, download](GLenum target, auto...) {
            replay_.touch({replay_.bound_texture(target), GL_TEXTURE_UPDATE_BARRIER_BIT});
            download();
        };
        TP_BEFORE(ReadPixels) = [this, download](auto...) {
            replay_.read_framebuffer();
            download();
        };
        TP_BEFORE(BlitFramebuffer) = [this](auto...) {
            self_.trailing_barriers = 0;
            replay_.read_framebuffer();
            replay_.write_framebuffer();
        };
        TP_BEFORE(Clear) = [this](auto...) { replay_.write_framebuffer(); };
        TP_BEFORE(ClearBufferfv) = [this](auto...) { replay_.write_framebuffer(); };
        TP_BEFORE(CopyImageSubData) = [this](GLuint from, GLenum, GLint, GLint, GLint, GLint, GLuint to, auto...) {
            self_.trailing_barriers = 0;
            replay_.touch({{GL_TEXTURE, from}, GL_TEXTURE_UPDATE_BARRIER_BIT});
            replay_.touch({{GL_TEXTURE, to}, GL_TEXTURE_UPDATE_BARRIER_BIT, true});
        };
        TP_BEFORE(DeleteTextures) = [this](GLsizei count, const GLuint* names) {
            for (GLsizei i = 0; i < count; ++i) replay_.log.forget({GL_TEXTURE, names[i]});
        };
    }

    /// Notes that the caller has learnt that the GPU has finished everything up to `time`.
    void passed(uint64_t time) { finished_ = std::max(finished_, time); }

    void hook_fences() {
        TP_BEFORE(Finish) = [this] {
            ++counts_.waits;
            passed(replay_.log.now());
        };
        TP_INSTEAD(FenceSync) = [this](GLenum condition, GLbitfield flags) {
            GLsync fence = driver.FenceSync(condition, flags);
            fences_[fence] = replay_.log.now();
            return fence;
        };
        TP_INSTEAD(ClientWaitSync) = [this](GLsync fence, GLbitfield flags, GLuint64 timeout) -> GLenum {
            if (timeout > 0) ++counts_.waits;
            if (timeout == 0 && self_.lagging) return GL_TIMEOUT_EXPIRED;
            const GLenum result = driver.ClientWaitSync(fence, flags, timeout);
            if (result == GL_ALREADY_SIGNALED || result == GL_CONDITION_SATISFIED) passed(fences_[fence]);
            return result;
        };
        TP_INSTEAD(GetSynciv) = [this](GLsync fence, GLenum name, GLsizei room, GLsizei* size, GLint* value) {
            driver.GetSynciv(fence, name, room, size, value);
            if (name == GL_SYNC_STATUS && self_.lagging) *value = GL_UNSIGNALED;
            if (name == GL_SYNC_STATUS && *value == GL_SIGNALED) passed(fences_[fence]);
        };
    }

    GLuint64 query_object(GLuint query, GLenum name) {
        GLuint64 value = 0;
        driver.GetQueryObjectui64v(query, name, &value);
        const Timestamp& stamp = timestamps_[query];
        if (name == GL_QUERY_RESULT_AVAILABLE) {
            if (self_.lagging || value == 0) return GL_FALSE;
        } else {
            counts_.waits += stamp.time > finished_ ? 1 : 0;
            if (self_.dispatch_ns) value = stamp.clock_ns;
        }
        passed(stamp.time);
        return value;
    }

    void hook_queries() {
        TP_BEFORE(QueryCounter) = [this](GLuint query, GLenum) {
            timestamps_[query] = {replay_.log.now(), self_.clock_ns};
        };
        const auto result = [this](GLuint query, GLenum name, auto* value) { *value = query_object(query, name); };
        TP_INSTEAD(GetQueryObjectiv) = result;
        TP_INSTEAD(GetQueryObjectuiv) = result;
        TP_INSTEAD(GetQueryObjecti64v) = result;
        TP_INSTEAD(GetQueryObjectui64v) = result;

        const auto asks = [this](auto...) { ++counts_.state_queries; };
        TP_BEFORE(GetIntegerv) = asks;
        TP_BEFORE(GetIntegeri_v) = asks;
        TP_BEFORE(GetInteger64i_v) = asks;
        TP_BEFORE(GetBooleanv) = asks;
        TP_BEFORE(GetFloatv) = asks;
        TP_BEFORE(IsEnabled) = asks;
    }

    GlMonitor& self_;
    Counts& counts_;
    GlReplay replay_{driver, [this](const std::string& problem) { report_in_command(problem); }};
    std::optional<SharedMemoryChecker> shared_memory_;
    std::string problems_;
    int problem_count_ = 0;

    /// Guards the next two members. Shaders and programs share one set of names.
    std::mutex mutex_;
    std::map<GLuint, Declarations> declared_;
    std::set<GLuint> used_;

    /// The times in these members are those of HazardLog::now().
    uint64_t finished_ = 0;
    std::map<GLsync, uint64_t> fences_;
    std::map<GLuint, Timestamp> timestamps_;
};

GlMonitor::GlMonitor() : hooks_(std::make_unique<Hooks>(*this)) {}
GlMonitor::~GlMonitor() = default;

GLADapiproc GlMonitor::loader(const char* name) {
    return hooks::load(name);
}

const SharedMemoryChecker& GlMonitor::check_shared_memory() {
    return hooks_->check_shared_memory();
}

std::string GlMonitor::take_problems() {
    return hooks_->take_problems();
}

}  // namespace tp::test
