#include "runtime/gl/state.hpp"

#include <algorithm>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

struct Point {
    GLenum target;
    GLenum query;
    /// The queries of a slot's range, for the targets that have slots.
    GLenum start = 0;
    GLenum size = 0;
};

// From OpenGL 4.4.
constexpr GLenum kQueryBuffer = 0x9192;
constexpr GLenum kQueryBufferBinding = 0x9193;

constexpr std::array<Point, 7> kBuffers{{
    {GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING, GL_SHADER_STORAGE_BUFFER_START,
     GL_SHADER_STORAGE_BUFFER_SIZE},
    {GL_UNIFORM_BUFFER, GL_UNIFORM_BUFFER_BINDING, GL_UNIFORM_BUFFER_START, GL_UNIFORM_BUFFER_SIZE},
    {GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING},
    {GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING},
    {GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING},
    {kQueryBuffer, kQueryBufferBinding},
    {GL_DISPATCH_INDIRECT_BUFFER, GL_DISPATCH_INDIRECT_BUFFER_BINDING},
}};
constexpr std::array<Point, 3> kTextures{{{GL_TEXTURE_BUFFER, GL_TEXTURE_BINDING_BUFFER},
                                          {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D},
                                          {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY}}};
constexpr std::array<Point, 2> kFramebuffers{
    {{GL_READ_FRAMEBUFFER, GL_READ_FRAMEBUFFER_BINDING}, {GL_DRAW_FRAMEBUFFER, GL_DRAW_FRAMEBUFFER_BINDING}}};
constexpr std::array<GLenum, 6> kImageQueries{GL_IMAGE_BINDING_NAME,  GL_IMAGE_BINDING_LEVEL,  GL_IMAGE_BINDING_LAYERED,
                                              GL_IMAGE_BINDING_LAYER, GL_IMAGE_BINDING_ACCESS, GL_IMAGE_BINDING_FORMAT};
constexpr std::array<GLenum, 3> kBlitSwitches{GL_SCISSOR_TEST, GL_FRAMEBUFFER_SRGB, GL_RASTERIZER_DISCARD};
constexpr std::array<GLenum, 5> kUnpack{GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_ROWS,
                                        GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SWAP_BYTES};

/// A compatibility context's pixel transfer state, with the values that leave colours unchanged: GL_MAP_COLOR, and then
/// the scale and bias of red, green, blue and alpha.
constexpr std::array<std::pair<GLenum, GLfloat>, 9> kPixelTransfer{{{0x0D10, 0},
                                                                    {0x0D14, 1},
                                                                    {0x0D15, 0},
                                                                    {0x0D18, 1},
                                                                    {0x0D19, 0},
                                                                    {0x0D1A, 1},
                                                                    {0x0D1B, 0},
                                                                    {0x0D1C, 1},
                                                                    {0x0D1D, 0}}};

template <size_t N>
size_t find_point(const std::array<Point, N>& points, GLenum target) {
    return std::ranges::find(points, target, &Point::target) - points.begin();
}

/// Calls put(index, the host's value) for each piece that was touched.
template <typename Pieces, typename Put>
void each_touched(const Pieces& pieces, Put put) {
    for (size_t i = 0; i < pieces.size(); ++i) {
        if (pieces[i].host) put(static_cast<int>(i), *pieces[i].host);
    }
}

}  // namespace

template <typename T, typename Query, typename Set>
void StateGuard::change(Tracked<T>& tracked, const T& value, Query query, Set set) {
    const uint64_t deletions = gl_.deletions.load(std::memory_order_relaxed);
    if (restore_ && !tracked.host) {
        tracked.host = tracked.now = query();
        tracked.deletions = deletions;
    }
    if (tracked.now == value && tracked.deletions == deletions) return;
    tracked.now = value;
    tracked.deletions = deletions;
    set();
}

StateGuard::~StateGuard() {
    each_touched(pixel_transfer_, [&](int i, GLfloat value) { set_pixel_transfer(i, value); });
    each_touched(unpack_, [&](int i, GLint value) { set_unpack(i, value); });
    each_touched(switches_, [&](int i, GLint on) { set_switch(i, on); });
    each_touched(framebuffers_, [&](int i, GLint framebuffer) { set_framebuffer(i, framebuffer); });
    each_touched(images_, [&](int unit, const Image& image) { set_image(unit, image); });
    each_touched(samplers_, [&](int unit, GLint sampler) { bind_sampler(unit, sampler); });
    for (int unit = 0; unit < kSlots; ++unit) {
        each_touched(textures_[unit], [&](int i, GLint texture) { bind_texture(unit, kTextures[i].target, texture); });
    }
    if (active_unit_.host) activate(*active_unit_.host);
    for (size_t point = 0; point < ranges_.size(); ++point) {
        each_touched(ranges_[point], [&](int slot, const Range& range) { set_range(point, slot, range); });
    }
    each_touched(buffers_, [&](int i, GLint buffer) { bind_buffer(kBuffers[i].target, buffer); });
}

void StateGuard::use_program(GLuint program) {
    if (restore_ && !host_program_) host_program_.emplace(gl_);
    const uint64_t deletions = gl_.deletions.load(std::memory_order_relaxed);
    if (program_.now != program || program_.deletions != deletions) gl_.UseProgram(program);
    program_ = {.now = program, .deletions = deletions};
}

void StateGuard::bind_buffer(GLenum target, GLuint buffer) {
    const size_t i = find_point(kBuffers, target);
    const auto query = [&] { return gl_.integer(kBuffers[i].query); };
    change<GLint>(buffers_[i], buffer, query, [&] { gl_.BindBuffer(target, buffer); });
}

void StateGuard::bind_range(GLenum target, int slot, GLuint buffer, int64_t offset, int64_t size) {
    set_range(find_point(kBuffers, target), slot, {static_cast<GLint>(buffer), offset, size});
}

void StateGuard::set_range(size_t index, int slot, const Range& range) {
    const Point& point = kBuffers[index];
    const auto query = [&] {
        Range host;
        gl_.GetIntegeri_v(point.query, slot, &host.buffer);
        gl_.GetInteger64i_v(point.start, slot, &host.offset);
        gl_.GetInteger64i_v(point.size, slot, &host.size);
        return host;
    };
    const auto query_general = [&] { return gl_.integer(point.query); };
    change(ranges_[index][slot], range, query, [&] {
        // Binding a slot also binds the general point.
        change(buffers_[index], range.buffer, query_general, [] {});
        if (range.buffer == 0 || range.size <= 0) {
            gl_.BindBufferBase(point.target, slot, range.buffer);
        } else {
            gl_.BindBufferRange(point.target, slot, range.buffer, range.offset, range.size);
        }
    });
}

void StateGuard::activate(GLint unit) {
    const auto query = [&] { return gl_.integer(GL_ACTIVE_TEXTURE) - GL_TEXTURE0; };
    change(active_unit_, unit, query, [&] { gl_.ActiveTexture(GL_TEXTURE0 + unit); });
}

void StateGuard::bind_texture(int unit, GLenum target, GLuint texture) {
    const size_t i = find_point(kTextures, target);
    const auto query = [&] { return gl_.integer(kTextures[i].query); };
    activate(unit);
    change<GLint>(textures_[unit][i], texture, query, [&] { gl_.BindTexture(target, texture); });
}

void StateGuard::bind_sampler(int unit, GLuint sampler) {
    const auto query = [&] {
        activate(unit);
        return gl_.integer(GL_SAMPLER_BINDING);
    };
    change<GLint>(samplers_[unit], sampler, query, [&] { gl_.BindSampler(unit, sampler); });
}

void StateGuard::bind_image(int unit, GLuint texture, GLint level, GLint layer, GLenum format) {
    set_image(unit, {static_cast<GLint>(texture), level, GL_FALSE, layer, GL_WRITE_ONLY, static_cast<GLint>(format)});
}

void StateGuard::set_image(int unit, const Image& image) {
    const auto query = [&] {
        Image host{};
        for (size_t i = 0; i < host.size(); ++i) gl_.GetIntegeri_v(kImageQueries[i], unit, &host[i]);
        return host;
    };
    change(images_[unit], image, query,
           [&] { gl_.BindImageTexture(unit, image[0], image[1], image[2], image[3], image[4], image[5]); });
}

void StateGuard::set_framebuffer(size_t point, GLint framebuffer) {
    const auto query = [&] { return gl_.integer(kFramebuffers[point].query); };
    change(framebuffers_[point], framebuffer, query,
           [&] { gl_.BindFramebuffer(kFramebuffers[point].target, framebuffer); });
}

void StateGuard::set_switch(size_t index, GLint on) {
    const GLenum name = kBlitSwitches[index];
    if (name == GL_FRAMEBUFFER_SRGB && !gl_.has_srgb_switch) return;
    const auto query = [&]() -> GLint { return gl_.IsEnabled(name); };
    change(switches_[index], on, query, [&] {
        // On the desktop each viewport has a scissor test of its own, and a blit obeys only the first.
        if (name == GL_SCISSOR_TEST && !gl_.es) return (on ? gl_.Enablei : gl_.Disablei)(name, 0);
        (on ? gl_.Enable : gl_.Disable)(name);
    });
}

void StateGuard::prepare_blit(GLuint read_framebuffer, GLuint draw_framebuffer) {
    set_framebuffer(0, static_cast<GLint>(read_framebuffer));
    set_framebuffer(1, static_cast<GLint>(draw_framebuffer));
    for (size_t i = 0; i < switches_.size(); ++i) set_switch(i, GL_FALSE);
}

void StateGuard::set_unpack(size_t index, GLint value) {
    if (kUnpack[index] == GL_UNPACK_SWAP_BYTES && gl_.es) return;
    const auto query = [&] { return gl_.integer(kUnpack[index]); };
    change(unpack_[index], value, query, [&] { gl_.PixelStorei(kUnpack[index], value); });
}

void StateGuard::set_pixel_transfer(size_t index, GLfloat value) {
    const GLenum name = kPixelTransfer[index].first;
    const auto query = [&] {
        GLfloat host = 0;
        gl_.GetFloatv(name, &host);
        return host;
    };
    change(pixel_transfer_[index], value, query, [&] { gl_.PixelTransferf(name, value); });
}

void StateGuard::prepare_upload() {
    for (size_t i = 0; i < unpack_.size(); ++i) set_unpack(i, kUnpack[i] == GL_UNPACK_ALIGNMENT ? 1 : 0);
    if (gl_.PixelTransferf == nullptr) return;
    for (size_t i = 0; i < pixel_transfer_.size(); ++i) set_pixel_transfer(i, kPixelTransfer[i].second);
}

void StateGuard::prepare_query_results() {
    if (gl_.has_query_buffers) bind_buffer(kQueryBuffer, 0);
}

StateGuard::DebugGroups StateGuard::debug_groups() {
    if (gl_.PushDebugGroup == nullptr || (!restore_ && !gl_.has_debugger)) return DebugGroups::Omitted;
    if (!debug_groups_) debug_groups_ = gl_.IsEnabled(GL_DEBUG_OUTPUT) ? DebugGroups::Muted : DebugGroups::Plain;
    return *debug_groups_;
}

}  // namespace tp::gl
