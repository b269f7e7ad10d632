#pragma once

#include <array>
#include <optional>

#include "runtime/gl/host_program.hpp"

namespace tp::gl {

/// The only way in which we change the context's state. It asks what the host had set the first time that each piece is
/// touched, puts that back when it dies, and drops changes that change nothing. It never allocates.
class StateGuard {
public:
    /// Without `restore` it neither asks nor puts back.
    StateGuard(const Api& gl, bool restore) : gl_(gl), restore_(restore) {}
    StateGuard(const StateGuard&) = delete;
    StateGuard& operator=(const StateGuard&) = delete;
    ~StateGuard();

    const Api& gl() const { return gl_; }

    void use_program(GLuint program);

    /// For the copy and pixel unpack targets.
    void bind_buffer(GLenum target, GLuint buffer);
    /// For GL_SHADER_STORAGE_BUFFER and GL_UNIFORM_BUFFER.
    void bind_range(GLenum target, int slot, GLuint buffer, int64_t offset, int64_t size);

    /// For buffer, 2D and 2D array textures. It leaves the unit active.
    void bind_texture(int unit, GLenum target, GLuint texture);
    void bind_sampler(int unit, GLuint sampler);
    /// For writing.
    void bind_image(int unit, GLuint texture, GLint level, GLint layer, GLenum format);

    /// Binds the two, and turns off all that could alter a blit between them.
    void prepare_blit(GLuint read_framebuffer, GLuint draw_framebuffer);

    /// Makes texture uploads read tight rows, and store the values that they read unchanged.
    void prepare_upload();

    /// Makes the results of queries come to our memory, and not to a query buffer of the host's.
    void prepare_query_results();

    /// What to do about debug groups. Each push and pop of one sends a message to the host's debug callback or log.
    enum class DebugGroups : uint8_t {
        /// Debug output is off, so no message is sent.
        Plain,
        /// Debug output is on, and must be turned off round each push and pop.
        Muted,
        /// The host wants no queries of its state, so there is no telling.
        Omitted,
    };
    DebugGroups debug_groups();

private:
    template <typename T>
    struct Tracked {
        std::optional<T> host;
        std::optional<T> now;
        /// Api::deletions when `now` was set.
        uint64_t deletions = 0;
    };

    struct Range {
        GLint buffer = 0;
        GLint64 offset = 0;
        GLint64 size = 0;
        bool operator==(const Range&) const = default;
    };

    /// Texture, level, layered, layer, access and format, as glBindImageTexture takes them.
    using Image = std::array<GLint, 6>;

    /// As many as OpenGL 4.3 guarantees of the most plentiful, texture units.
    static constexpr int kSlots = 16;

    template <typename T, typename Query, typename Set>
    void change(Tracked<T>& tracked, const T& value, Query query, Set set);

    void activate(GLint unit);
    void set_range(size_t index, int slot, const Range& range);
    void set_image(int unit, const Image& image);
    void set_framebuffer(size_t point, GLint framebuffer);
    void set_switch(size_t index, GLint on);
    void set_unpack(size_t index, GLint value);
    void set_pixel_transfer(size_t index, GLfloat value);

    const Api& gl_;
    bool restore_;
    std::optional<DebugGroups> debug_groups_;
    std::optional<HostProgram> host_program_;
    /// Of program_, only what we set is tracked; host_program_ puts the host's back.
    Tracked<GLuint> program_;
    Tracked<GLint> active_unit_;
    std::array<Tracked<GLint>, 6> buffers_;
    std::array<std::array<Tracked<Range>, kSlots>, 2> ranges_;
    std::array<std::array<Tracked<GLint>, 3>, kSlots> textures_;
    std::array<Tracked<GLint>, kSlots> samplers_;
    std::array<Tracked<Image>, kSlots> images_;
    std::array<Tracked<GLint>, 2> framebuffers_;
    std::array<Tracked<GLint>, 3> switches_;
    std::array<Tracked<GLint>, 5> unpack_;
    std::array<Tracked<GLfloat>, 9> pixel_transfer_;
};

}  // namespace tp::gl
