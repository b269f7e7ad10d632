#include "runtime/gl/internal/api.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tp::gl {
namespace {

// From the robustness extensions, which OpenGL 4.3 does not include.
constexpr GLenum kResetNotificationStrategy = 0x8256;
constexpr GLint kLoseContextOnReset = 0x8252;

// From KHR_shader_subgroup.
constexpr GLenum kSubgroupFeatures = 0x9534;
constexpr GLint kSubgroupShuffle = 0x10;

constexpr const char* kNoContext =
    "no OpenGL context is current on this thread; make an OpenGL 4.3 or OpenGL ES 3.1 context current first";

}  // namespace

Api::Api(Loader loader, bool minimal) : GladGLContext{} {
    if (loader("glGetString") == nullptr) {
        throw Error(
            "the loader gives no glGetString; on Windows, take the functions that wglGetProcAddress lacks from "
            "opengl32.dll");
    }
    if (gladLoadGLContext(this, loader) == 0) throw Error(kNoContext);
    const auto text = [&](GLenum name) {
        const GLubyte* value = GetString(name);
        return std::string(value ? reinterpret_cast<const char*>(value) : "");
    };
    vendor = text(GL_VENDOR);
    renderer = text(GL_RENDERER);
    version = text(GL_VERSION);
    es = version.starts_with("OpenGL ES");
    // glad takes the number of an ES version for a desktop one.
    if (es ? !VERSION_3_1 : !VERSION_4_3) {
        throw Error(
            fmt::format("compute shaders need OpenGL 4.3 or OpenGL ES 3.1, but this context is {} on {}; ask for such "
                        "a context, or update the graphics driver",
                        version, renderer));
    }
    for (const char* name : {"llvmpipe", "softpipe", "SwiftShader", "Basic Render Driver"}) {
        software = software || renderer.find(name) != std::string::npos;
    }
    es ? examine_es(loader, minimal) : examine_desktop(loader);

    GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
    block_bytes = std::min<int64_t>(block_bytes, INT32_MAX);
    offset_alignment = std::max(integer(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), 1);
    if (TexBufferRange != nullptr) {
        offset_alignment = std::max<int64_t>(offset_alignment, integer(GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT));
        buffer_texels = integer(GL_MAX_TEXTURE_BUFFER_SIZE);
    }
    GLint groups = 0;
    GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0, &groups);
    workgroups = groups;
    GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0, &invocations);
    invocations = std::min(invocations, integer(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS));
    storage_blocks =
        std::min({integer(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS), integer(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS),
                  integer(GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES)});
    shared_bytes = integer(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
    texture_size = integer(GL_MAX_TEXTURE_SIZE);
    has_debugger = has_extension("GL_EXT_debug_tool");
    has_parallel_compile =
        has_extension("GL_KHR_parallel_shader_compile") || has_extension("GL_ARB_parallel_shader_compile");
}

Api::~Api() {
    if (zeros != 0 && !lost) DeleteBuffers(1, &zeros);
}

void Api::examine_desktop(Loader loader) {
    const GLint number = 10 * integer(GL_MAJOR_VERSION) + integer(GL_MINOR_VERSION);
    has_query_buffers = number >= 44 || has_extension("GL_ARB_query_buffer_object");
    has_persistent_maps = number >= 44 || has_extension("GL_ARB_buffer_storage");
    subgroups = has_extension("GL_KHR_shader_subgroup") && (integer(kSubgroupFeatures) & kSubgroupShuffle) != 0;
    // OpenGL has no query for these. llvmpipe gives the width of its vectors in its name, and was quick from Mesa 25
    // on.
    if (software && renderer.find("256 bits") != std::string::npos && has_extension("GL_ARB_shader_ballot")) {
        broadcast_lanes = 8;
        const size_t mesa = version.find("Mesa ");
        quick_broadcasts = mesa != std::string::npos && std::strtol(&version[mesa + 5], nullptr, 10) >= 25;
    }
    if ((integer(GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_COMPATIBILITY_PROFILE_BIT) != 0)
        PixelTransferf = reinterpret_cast<decltype(PixelTransferf)>(loader("glPixelTransferf"));

    if (number >= 45 || has_extension("GL_KHR_robustness")) {
        watch_resets(loader, "glGetGraphicsResetStatus");
    } else if (has_extension("GL_ARB_robustness")) {
        watch_resets(loader, "glGetGraphicsResetStatusARB");
    }
}

void Api::watch_resets(Loader loader, const char* function) {
    if (integer(kResetNotificationStrategy) == kLoseContextOnReset)
        reset_status_ = reinterpret_cast<decltype(reset_status_)>(loader(function));
}

// The driver reports a reset only once, and the host may have taken that report. But after a reset every query gives
// nothing, so the query of the version shows it too.
void Api::require_context() const {
    if (!lost && (!reports_resets() || reset_status_() == GL_NO_ERROR) && integer(GL_MAJOR_VERSION) != 0) return;
    if (!lost && !reports_resets()) throw Error(kNoContext);
    lost = true;
    throw ContextLost();
}

void Api::require_made(bool made) const {
    if (made) return;
    require_context();
    throw OutOfMemory("the driver has no room for another object; free memory and try again");
}

void Api::label(GLenum kind, GLuint name, std::string_view text) const {
    if (ObjectLabel == nullptr) return;
    ObjectLabel(kind, name, static_cast<GLsizei>(std::min(text.size(), kLongestLabel)), text.data());
}

GLint Api::integer(GLenum name) const {
    GLint value = 0;
    GetIntegerv(name, &value);
    return value;
}

bool Api::has_extension(std::string_view name) const {
    for (GLint i = integer(GL_NUM_EXTENSIONS); i-- > 0;) {
        const auto* found = reinterpret_cast<const char*>(GetStringi(GL_EXTENSIONS, i));
        if (found != nullptr && name == found) return true;
    }
    return false;
}

}  // namespace tp::gl
