#include "tests/faults/faulty_driver.hpp"

#include <string_view>
#include <utility>

#include "tests/support/gl_hooks.hpp"

namespace tp::test {
namespace {

using namespace hooks;

constexpr GLenum kResetNotificationStrategy = 0x8256;
constexpr GLint kLoseContextOnReset = 0x8252;
constexpr GLenum kUnknownContextReset = 0x8255;

bool reset_unreported = false;

GLenum reset_status() {
    return std::exchange(reset_unreported, false) ? kUnknownContextReset : GL_NO_ERROR;
}

}  // namespace

FaultyDriver::FaultyDriver(Fault fault) : fault_(fault) {
    start();
    gl = driver;
    reset_unreported = false;
    hook_objects();
    hook_storage();
    if (fault == Fault::Reset) hook_resets();
}

GLADapiproc FaultyDriver::loader(const char* name) {
    return load(name);
}

bool FaultyDriver::strikes(const char* command) {
    if (calls_left_ < 0) return false;
    if (calls_left_-- != 0) return false;
    failed_ = command;
    if (fault_ == Fault::Reset) reset();
    return true;
}

// With no context current, the system's GL library ignores commands.
void FaultyDriver::reset() {
    // Mesa never frees the name of a debug group that is open when its context ends.
    GLint depth = 0;
    for (gl.GetIntegerv(GL_DEBUG_GROUP_STACK_DEPTH, &depth); depth > 1; --depth) gl.PopDebugGroup();
    headless.release();
    reset_unreported = true;
}

void FaultyDriver::count(const char* kind, int64_t change) {
    const std::lock_guard lock(mutex_);
    objects_[kind] += change;
    if (objects_[kind] == 0) objects_.erase(kind);
    if (change < 0) ++deletions_;
}

std::map<std::string, int64_t> FaultyDriver::objects() const {
    const std::lock_guard lock(mutex_);
    return objects_;
}

#define TP_NAMED(kind)                                                  \
    TP_INSTEAD_ANY(Gen##kind) = [this](GLsizei number, GLuint* names) { \
        if (strikes("glGen" #kind)) return;                             \
        driver.Gen##kind(number, names);                                \
        count(#kind, number);                                           \
    };                                                                  \
    TP_BEFORE_ANY(Delete##kind) = [this](GLsizei number, auto) { count(#kind, -number); }

#define TP_CREATED(create, destroy, kind)                                               \
    TP_INSTEAD_ANY(create) = [this](auto... args) -> decltype(driver.create(args...)) { \
        if (strikes("gl" #create)) return {};                                           \
        count(kind, 1);                                                                 \
        return driver.create(args...);                                                  \
    };                                                                                  \
    TP_BEFORE_ANY(destroy) = [this](auto) { count(kind, -1); }

void FaultyDriver::hook_objects() {
    TP_NAMED(Buffers);
    TP_NAMED(Textures);
    TP_NAMED(Samplers);
    TP_NAMED(Framebuffers);
    TP_NAMED(Queries);
    TP_CREATED(CreateProgram, DeleteProgram, "Programs");
    TP_CREATED(CreateShader, DeleteShader, "Shaders");
    TP_CREATED(FenceSync, DeleteSync, "Fences");
}

#define TP_SKIPPED(command)                                                 \
    TP_INSTEAD_ANY(command) = [this](auto... args) {                        \
        using Result = decltype(driver.command(args...));                   \
        return strikes("gl" #command) ? Result() : driver.command(args...); \
    }

void FaultyDriver::hook_storage() {
    TP_SKIPPED(BufferData);
    TP_SKIPPED(TexStorage2D);
    TP_SKIPPED(TexStorage3D);
    TP_SKIPPED(MapBufferRange);
    TP_SKIPPED(LinkProgram);
    TP_INSTEAD_ANY(CompileShader) = [this](GLuint shader) {
        const char* broken = "#version 430\n#error the compiler is broken\n";
        if (strikes("glCompileShader")) driver.ShaderSource(shader, 1, &broken, nullptr);
        driver.CompileShader(shader);
    };
}

void FaultyDriver::hook_resets() {
    TP_SKIPPED(DispatchCompute);
    TP_SKIPPED(GetBufferSubData);
    TP_INSTEAD(GetIntegerv) = [](GLenum name, GLint* value) {
        driver.GetIntegerv(name, value);
        if (name == kResetNotificationStrategy) *value = kLoseContextOnReset;
    };
    for (const char* name : {"glGetGraphicsResetStatus", "glGetGraphicsResetStatusARB"})
        trampolines[name] = reinterpret_cast<GLADapiproc>(reset_status);
}

}  // namespace tp::test
