#pragma once

#include <array>
#include <optional>

#include "runtime/gl/api.hpp"

namespace tp::gl {

/// The only way in which we change the context's bindings. It asks what the host had bound the first time that each
/// binding point is touched, puts that back when it dies, and drops binds that change nothing. It never allocates.
class StateGuard {
public:
    static constexpr int kStorageSlots = 8;
    static constexpr int kTextureUnits = 16;
    static constexpr int kImageUnits = 8;

    explicit StateGuard(const Api& gl) : gl_(gl) {}
    StateGuard(const StateGuard&) = delete;
    StateGuard& operator=(const StateGuard&) = delete;
    ~StateGuard();

    const Api& gl() const { return gl_; }

    void use_program(GLuint program);

    /// For GL_COPY_READ_BUFFER or GL_COPY_WRITE_BUFFER.
    void bind_buffer(GLenum target, GLuint buffer);
    void bind_storage(int slot, GLuint buffer, int64_t offset, int64_t size);

    /// For GL_TEXTURE_BUFFER or GL_TEXTURE_2D. It leaves the unit active.
    void bind_texture(int unit, GLenum target, GLuint texture);
    void bind_sampler(int unit, GLuint sampler);

    /// Level 0, for writing.
    void bind_image(int unit, GLuint texture, GLenum format);

private:
    template <typename T>
    struct Tracked {
        std::optional<T> host;
        T now{};
    };

    struct Range {
        GLint buffer = 0;
        GLint64 offset = 0;
        GLint64 size = 0;
        bool operator==(const Range&) const = default;
    };

    /// Texture, level, layered, layer, access and format, as glBindImageTexture takes them.
    using Image = std::array<GLint, 6>;

    template <typename T, typename Query, typename Set>
    static void change(Tracked<T>& tracked, const T& value, Query query, Set set);

    void activate(GLint unit);
    void set_storage(int slot, const Range& range);
    void set_image(int unit, const Image& image);

    const Api& gl_;
    Tracked<GLint> program_;
    Tracked<GLint> active_unit_;
    std::array<Tracked<GLint>, 3> buffers_;
    std::array<Tracked<Range>, kStorageSlots> storage_;
    std::array<std::array<Tracked<GLint>, 2>, kTextureUnits> textures_;
    std::array<Tracked<GLint>, kTextureUnits> samplers_;
    std::array<Tracked<Image>, kImageUnits> images_;
};

}  // namespace tp::gl
