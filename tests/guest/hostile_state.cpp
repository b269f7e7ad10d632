#include "tests/guest/hostile_state.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tp::test {
namespace {

using Names = std::initializer_list<GLenum>;

constexpr GLuint kTextureUnits = 18;
constexpr GLuint kSlots = 8;
constexpr GLenum kQueryBuffer = 0x9192;

constexpr Names kPixelCounts{GL_PACK_ROW_LENGTH,  GL_PACK_SKIP_PIXELS,    GL_PACK_SKIP_ROWS,     GL_PACK_IMAGE_HEIGHT,
                             GL_PACK_SKIP_IMAGES, GL_PACK_SWAP_BYTES,     GL_UNPACK_ROW_LENGTH,  GL_UNPACK_SKIP_PIXELS,
                             GL_UNPACK_SKIP_ROWS, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES};

constexpr Names kSwitches{GL_SCISSOR_TEST,
                          GL_BLEND,
                          GL_DEPTH_TEST,
                          GL_STENCIL_TEST,
                          GL_CULL_FACE,
                          GL_RASTERIZER_DISCARD,
                          GL_COLOR_LOGIC_OP,
                          GL_FRAMEBUFFER_SRGB,
                          GL_DITHER,
                          GL_CLIP_DISTANCE0,
                          GL_CLIP_DISTANCE5,
                          GL_DEPTH_CLAMP,
                          GL_POLYGON_SMOOTH,
                          GL_POLYGON_OFFSET_FILL,
                          GL_SAMPLE_ALPHA_TO_COVERAGE,
                          GL_SAMPLE_COVERAGE,
                          GL_PRIMITIVE_RESTART};

constexpr Names kBufferTargets{GL_ARRAY_BUFFER,
                               GL_ELEMENT_ARRAY_BUFFER,
                               GL_COPY_READ_BUFFER,
                               GL_COPY_WRITE_BUFFER,
                               GL_PIXEL_PACK_BUFFER,
                               GL_PIXEL_UNPACK_BUFFER,
                               GL_SHADER_STORAGE_BUFFER,
                               GL_UNIFORM_BUFFER,
                               GL_TEXTURE_BUFFER,
                               GL_DISPATCH_INDIRECT_BUFFER,
                               GL_DRAW_INDIRECT_BUFFER,
                               GL_ATOMIC_COUNTER_BUFFER,
                               GL_TRANSFORM_FEEDBACK_BUFFER,
                               kQueryBuffer};

constexpr Names kOfEachUnit{GL_TEXTURE_BINDING_1D,
                            GL_TEXTURE_BINDING_2D,
                            GL_TEXTURE_BINDING_3D,
                            GL_TEXTURE_BINDING_1D_ARRAY,
                            GL_TEXTURE_BINDING_2D_ARRAY,
                            GL_TEXTURE_BINDING_RECTANGLE,
                            GL_TEXTURE_BINDING_BUFFER,
                            GL_TEXTURE_BINDING_CUBE_MAP,
                            GL_TEXTURE_BINDING_CUBE_MAP_ARRAY,
                            GL_TEXTURE_BINDING_2D_MULTISAMPLE,
                            GL_TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY,
                            GL_SAMPLER_BINDING};

/// Every enum in the state tables of OpenGL 4.6 is below this. Mesa crashes when asked for a later one, the device's
/// LUID.
constexpr GLenum kNamesEnd = 0x9580;

/// Whether a value changes by itself, as do the clock and two extensions' reports of free memory.
bool is_volatile(GLenum name) {
    return name == GL_TIMESTAMP || (name >= 0x9047 && name <= 0x904B) || (name >= 0x87FB && name <= 0x87FD);
}

constexpr const char* kProgram = R"(
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Out { float result; };
subroutine float Pick();
layout(index = 0) subroutine(Pick) float first() { return 1.0; }
layout(index = 1) subroutine(Pick) float second() { return 2.0; }
layout(index = 2) subroutine(Pick) float third() { return 3.0; }
subroutine uniform Pick pick;
void main() { result = pick(); })";

GLuint generate(void (*function)(GLsizei, GLuint*)) {
    GLuint name = 0;
    function(1, &name);
    return name;
}

}  // namespace

HostileState::HostileState(const Host& host) {
    gladLoadGLContext(&gl_, HeadlessContext::loader);
    gl_.UseProgram(host.program(kProgram));
    const GLuint subroutine = 1;
    gl_.UniformSubroutinesuiv(GL_COMPUTE_SHADER, 1, &subroutine);
    gl_.BindVertexArray(generate(gl_.GenVertexArrays));
    bind_everywhere(host);
    spoil_drawing();
    for (const GLenum name : kPixelCounts) gl_.PixelStorei(name, 3);
    gl_.PixelStorei(GL_PACK_ALIGNMENT, 8);
    gl_.PixelStorei(GL_UNPACK_ALIGNMENT, 8);
    gl_.BeginQuery(GL_TIME_ELAPSED, generate(gl_.GenQueries));
    gl_.PushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "the host's frame");
    find_state_names();
    expected_ = snapshot();
}

// Finds all of the driver's state by querying every enum, so that there is no list that could leave a piece out.
void HostileState::find_state_names() {
    std::array<GLint64, 1024> values{};
    gl_.Disable(GL_DEBUG_OUTPUT);
    for (GLenum name = 0; name < kNamesEnd; ++name) {
        if (is_volatile(name)) continue;
        gl_.GetInteger64v(name, values.data());
        if (gl_.GetError() == GL_NO_ERROR) names_.push_back(name);
        if (std::ranges::count(kOfEachUnit, name) > 0) continue;
        for (GLuint index = 0; index < kSlots; ++index) {
            gl_.GetInteger64i_v(name, index, values.data());
            if (gl_.GetError() != GL_NO_ERROR) break;
            indexed_names_.emplace_back(name, index);
        }
    }
    gl_.Enable(GL_DEBUG_OUTPUT);
    REQUIRE(names_.size() > 300);
    REQUIRE(indexed_names_.size() > 200);
}

HostileState::~HostileState() {
    gl_.PopDebugGroup();
    gl_.EndQuery(GL_TIME_ELAPSED);
    for (const GLenum name : kPixelCounts) gl_.PixelStorei(name, 0);
    for (const GLenum target : kBufferTargets) gl_.BindBuffer(target, 0);
}

// Binds a different object to every binding point, so that one restored to the wrong place is noticed.
void HostileState::bind_everywhere(const Host& host) const {
    for (GLuint unit = 0; unit < kTextureUnits; ++unit) {
        gl_.ActiveTexture(GL_TEXTURE0 + unit);
        for (const GLenum target : {GL_TEXTURE_2D, GL_TEXTURE_BUFFER})
            gl_.BindTexture(target, generate(gl_.GenTextures));
        const GLuint layers = generate(gl_.GenTextures);
        gl_.BindTexture(GL_TEXTURE_2D_ARRAY, layers);
        gl_.TexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_RGBA8, 4, 4, 2);
        if (unit < kSlots) gl_.BindImageTexture(unit, layers, 1, unit % 2, 1, GL_READ_ONLY, GL_R32UI);
        const GLuint sampler = generate(gl_.GenSamplers);
        gl_.SamplerParameteri(sampler, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
        gl_.BindSampler(unit, sampler);
    }
    gl_.ActiveTexture(GL_TEXTURE5);
    for (GLuint slot = 0; slot < kSlots; ++slot) {
        for (const GLenum target : {GL_SHADER_STORAGE_BUFFER, GL_UNIFORM_BUFFER}) {
            const GLuint buffer = host.buffer(1024);
            slot % 2 == 0 ? gl_.BindBufferRange(target, slot, buffer, 256, 64)
                          : gl_.BindBufferBase(target, slot, buffer);
        }
    }
    for (const GLenum target : kBufferTargets) gl_.BindBuffer(target, host.buffer(4));
    for (const GLenum target : {GL_READ_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER})
        gl_.BindFramebuffer(target, generate(gl_.GenFramebuffers));
}

void HostileState::spoil_drawing() const {
    for (const GLenum name : kSwitches) gl_.Enable(name);
    gl_.BlendFunc(GL_ZERO, GL_ZERO);
    gl_.DepthFunc(GL_NEVER);
    gl_.StencilFunc(GL_NEVER, 0, 0);
    gl_.CullFace(GL_FRONT_AND_BACK);
    gl_.LogicOp(GL_INVERT);
    gl_.PolygonMode(GL_FRONT_AND_BACK, GL_POINT);
    // Give each index its own values, so that a call that sets all indices at once is noticed.
    for (GLuint index = 0; index < kSlots; ++index) {
        gl_.ViewportIndexedf(index, 1, 2, 3, index + 1.0F);
        gl_.ScissorIndexed(index, 1, index, 1, 1);
        gl_.ColorMaski(index, GL_FALSE, index % 2, GL_FALSE, GL_FALSE);
    }
    gl_.Disablei(GL_BLEND, 2);
    gl_.Disablei(GL_SCISSOR_TEST, 3);
}

std::vector<HostileState::Entry> HostileState::snapshot() const {
    std::vector<Entry> entries;
    entries.reserve(expected_.size());
    const auto add = [&](GLenum name, GLuint index = 0) {
        return entries.emplace_back(Entry{name, index}).values.data();
    };
    // A few queries return long lists, of which only the start is kept.
    std::array<GLint64, 1024> values{};
    for (const GLenum name : names_) {
        std::fill_n(values.begin(), 4, 0);
        gl_.GetInteger64v(name, values.data());
        std::copy_n(values.begin(), 4, add(name));
    }
    for (const auto& [name, index] : indexed_names_) {
        std::fill_n(values.begin(), 4, 0);
        gl_.GetInteger64i_v(name, index, values.data());
        std::copy_n(values.begin(), 4, add(name, index));
    }
    GLuint subroutine = 0;
    gl_.GetUniformSubroutineuiv(GL_COMPUTE_SHADER, 0, &subroutine);
    *add(GL_COMPUTE_SUBROUTINE_UNIFORM) = subroutine;
    GLint value = 0;
    gl_.GetQueryiv(GL_TIME_ELAPSED, GL_CURRENT_QUERY, &value);
    *add(GL_CURRENT_QUERY) = value;
    gl_.GetIntegerv(GL_ACTIVE_TEXTURE, &value);
    for (GLuint unit = 0; unit < kTextureUnits; ++unit) {
        gl_.ActiveTexture(GL_TEXTURE0 + unit);
        for (const GLenum name : kOfEachUnit) gl_.GetInteger64v(name, add(name, unit));
    }
    gl_.ActiveTexture(value);
    return entries;
}

std::string HostileState::first_change() const {
    const std::vector<Entry> now = snapshot();
    const auto [was, is] = std::ranges::mismatch(expected_, now);
    if (is == now.end()) return "";
    return fmt::format("state {:#x} at index {} was {} and is {}", was->name, was->index, was->values[0],
                       is->values[0]);
}

}  // namespace tp::test
