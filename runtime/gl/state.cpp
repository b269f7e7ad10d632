#include "runtime/gl/state.hpp"

#include <algorithm>

namespace tp::gl {
namespace {

struct Point {
    GLenum target;
    GLenum query;
};

constexpr std::array<Point, 3> kBufferPoints{{{GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING},
                                              {GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING},
                                              {GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING}}};
constexpr std::array<Point, 2> kTexturePoints{
    {{GL_TEXTURE_BUFFER, GL_TEXTURE_BINDING_BUFFER}, {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D}}};
constexpr std::array<GLenum, 6> kImageQueries{GL_IMAGE_BINDING_NAME,  GL_IMAGE_BINDING_LEVEL,  GL_IMAGE_BINDING_LAYERED,
                                              GL_IMAGE_BINDING_LAYER, GL_IMAGE_BINDING_ACCESS, GL_IMAGE_BINDING_FORMAT};

template <size_t N>
size_t find_point(const std::array<Point, N>& points, GLenum target) {
    return std::ranges::find(points, target, &Point::target) - points.begin();
}

}  // namespace

template <typename T, typename Query, typename Set>
void StateGuard::change(Tracked<T>& tracked, const T& value, Query query, Set set) {
    if (!tracked.host) tracked.host = tracked.now = query();
    if (tracked.now == value) return;
    tracked.now = value;
    set();
}

StateGuard::~StateGuard() {
    for (int unit = 0; unit < kImageUnits; ++unit) {
        if (images_[unit].host) set_image(unit, *images_[unit].host);
    }
    for (int unit = 0; unit < kTextureUnits; ++unit) {
        if (samplers_[unit].host) bind_sampler(unit, *samplers_[unit].host);
        for (size_t i = 0; i < kTexturePoints.size(); ++i) {
            if (textures_[unit][i].host) bind_texture(unit, kTexturePoints[i].target, *textures_[unit][i].host);
        }
    }
    if (active_unit_.host) activate(*active_unit_.host);
    for (int slot = 0; slot < kStorageSlots; ++slot) {
        if (storage_[slot].host) set_storage(slot, *storage_[slot].host);
    }
    for (size_t i = 0; i < kBufferPoints.size(); ++i) {
        if (buffers_[i].host) bind_buffer(kBufferPoints[i].target, *buffers_[i].host);
    }
    if (program_.host) use_program(*program_.host);
}

void StateGuard::use_program(GLuint program) {
    change<GLint>(
        program_, program, [&] { return gl_.integer(GL_CURRENT_PROGRAM); }, [&] { gl_.UseProgram(program); });
}

void StateGuard::bind_buffer(GLenum target, GLuint buffer) {
    const size_t i = find_point(kBufferPoints, target);
    change<GLint>(
        buffers_.at(i), buffer, [&] { return gl_.integer(kBufferPoints[i].query); },
        [&] { gl_.BindBuffer(target, buffer); });
}

void StateGuard::bind_storage(int slot, GLuint buffer, int64_t offset, int64_t size) {
    set_storage(slot, {static_cast<GLint>(buffer), offset, size});
}

void StateGuard::set_storage(int slot, const Range& range) {
    const auto query = [&] {
        Range host;
        gl_.GetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, slot, &host.buffer);
        gl_.GetInteger64i_v(GL_SHADER_STORAGE_BUFFER_START, slot, &host.offset);
        gl_.GetInteger64i_v(GL_SHADER_STORAGE_BUFFER_SIZE, slot, &host.size);
        return host;
    };
    change(storage_.at(slot), range, query, [&] {
        // Binding a slot also binds the general point.
        change(
            buffers_[0], range.buffer, [&] { return gl_.integer(kBufferPoints[0].query); }, [] {});
        if (range.buffer == 0 || range.size <= 0) {
            gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, slot, range.buffer);
        } else {
            gl_.BindBufferRange(GL_SHADER_STORAGE_BUFFER, slot, range.buffer, range.offset, range.size);
        }
    });
}

void StateGuard::activate(GLint unit) {
    change(
        active_unit_, unit, [&] { return gl_.integer(GL_ACTIVE_TEXTURE) - GL_TEXTURE0; },
        [&] { gl_.ActiveTexture(GL_TEXTURE0 + unit); });
}

void StateGuard::bind_texture(int unit, GLenum target, GLuint texture) {
    const size_t i = find_point(kTexturePoints, target);
    activate(unit);
    change<GLint>(
        textures_.at(unit).at(i), texture, [&] { return gl_.integer(kTexturePoints[i].query); },
        [&] { gl_.BindTexture(target, texture); });
}

void StateGuard::bind_sampler(int unit, GLuint sampler) {
    const auto query = [&] {
        activate(unit);
        return gl_.integer(GL_SAMPLER_BINDING);
    };
    change<GLint>(samplers_.at(unit), sampler, query, [&] { gl_.BindSampler(unit, sampler); });
}

void StateGuard::bind_image(int unit, GLuint texture, GLenum format) {
    set_image(unit, {static_cast<GLint>(texture), 0, GL_FALSE, 0, GL_WRITE_ONLY, static_cast<GLint>(format)});
}

void StateGuard::set_image(int unit, const Image& image) {
    const auto query = [&] {
        Image host{};
        for (size_t i = 0; i < host.size(); ++i) gl_.GetIntegeri_v(kImageQueries[i], unit, &host[i]);
        return host;
    };
    change(images_.at(unit), image, query,
           [&] { gl_.BindImageTexture(unit, image[0], image[1], image[2], image[3], image[4], image[5]); });
}

}  // namespace tp::gl
