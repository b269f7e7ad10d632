// Fills in the function table for OpenGL ES. glad has loaded what desktop OpenGL of the same number has, which is most
// of it. The constants that the two share have the same values.
#include <string>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

template <typename Pointer>
void load(Pointer& function, Loader loader, const std::string& name) {
    function = reinterpret_cast<Pointer>(loader(name.c_str()));
    if (function == nullptr)
        throw Error("the loader gives no " + name + "; give one that finds core functions as well as extensions");
}

}  // namespace

#define TP_LOAD(function, suffix) load(function, loader, std::string("gl" #function) + (suffix))

void Api::examine_es(Loader loader, bool minimal) {
    TP_LOAD(BindImageTexture, "");
    TP_LOAD(BindSampler, "");
    TP_LOAD(ClientWaitSync, "");
    TP_LOAD(DeleteSamplers, "");
    TP_LOAD(DeleteSync, "");
    TP_LOAD(DispatchCompute, "");
    TP_LOAD(DispatchComputeIndirect, "");
    TP_LOAD(FenceSync, "");
    TP_LOAD(GenSamplers, "");
    TP_LOAD(GetBufferParameteri64v, "");
    TP_LOAD(GetInteger64i_v, "");
    TP_LOAD(GetInteger64v, "");
    TP_LOAD(GetProgramBinary, "");
    TP_LOAD(MemoryBarrier, "");
    TP_LOAD(PauseTransformFeedback, "");
    TP_LOAD(ProgramBinary, "");
    TP_LOAD(ProgramParameteri, "");
    TP_LOAD(ResumeTransformFeedback, "");
    TP_LOAD(SamplerParameteri, "");
    TP_LOAD(TexStorage2D, "");
    TP_LOAD(TexStorage3D, "");

    // The host may use these whatever we do.
    has_persistent_maps = has_extension("GL_EXT_buffer_storage");
    if (VERSION_3_2) {
        watch_resets(loader, "glGetGraphicsResetStatus");
    } else if (has_extension("GL_KHR_robustness")) {
        watch_resets(loader, "glGetGraphicsResetStatusKHR");
    } else if (has_extension("GL_EXT_robustness")) {
        watch_resets(loader, "glGetGraphicsResetStatusEXT");
    }

    const auto offers = [&](const char* extension) { return !minimal && has_extension(extension); };
    const bool is_3_2 = !minimal && VERSION_3_2;
    // Shaders are GLSL ES 3.10 on every driver, so they need these two as extensions.
    has_precise = offers("GL_EXT_gpu_shader5");
    if (offers("GL_EXT_texture_buffer")) TP_LOAD(TexBufferRange, "EXT");
    has_float_attachments = is_3_2 || offers("GL_EXT_color_buffer_float");
    has_srgb_switch = offers("GL_EXT_sRGB_write_control");
    if (is_3_2 || offers("GL_EXT_copy_image")) TP_LOAD(CopyImageSubData, is_3_2 ? "" : "EXT");
    if (is_3_2 || offers("GL_KHR_debug")) {
        TP_LOAD(ObjectLabel, is_3_2 ? "" : "KHR");
        TP_LOAD(PushDebugGroup, is_3_2 ? "" : "KHR");
        TP_LOAD(PopDebugGroup, is_3_2 ? "" : "KHR");
    }
    // Some drivers have the extension for elapsed times alone.
    GLint timestamp_bits = 0;
    if (offers("GL_EXT_disjoint_timer_query")) {
        TP_LOAD(GetQueryiv, "EXT");
        TP_LOAD(QueryCounter, "EXT");
        TP_LOAD(GetQueryObjectui64v, "EXT");
        GetQueryiv(GL_TIMESTAMP, GL_QUERY_COUNTER_BITS, &timestamp_bits);
    }
    has_timestamps = timestamp_bits > 0;
}

}  // namespace tp::gl
