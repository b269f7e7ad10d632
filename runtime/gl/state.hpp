#pragma once

#include <array>
#include <optional>

#include "runtime/gl/internal/host_program.hpp"

namespace tp::gl {

/// The only way in which we change the context's state. The first time that a piece of state is changed, the guard asks
/// what the host had set, and it puts that back when it is destroyed. It skips changes that would change nothing, and
/// it never allocates. Other folders only make a guard and pass it on.
class StateGuard {
public:
    /// A GL constant.
    using Enum = uint32_t;

    /// Without `restore`, the guard neither asks what the host had set nor puts it back.
    StateGuard(const Driver& driver, bool restore) : gl_(driver.api()), restore_(restore) {}
    StateGuard(const StateGuard&) = delete;
    StateGuard& operator=(const StateGuard&) = delete;
    ~StateGuard();

    const Api& gl() const { return gl_; }

    void use_program(Name program);

    /// Binds a buffer to a copy target, the pixel unpack target or the indirect dispatch target.
    void bind_buffer(Enum target, Name buffer);
    /// Binds part of a buffer to a slot of GL_SHADER_STORAGE_BUFFER or GL_UNIFORM_BUFFER.
    void bind_range(Enum target, int slot, Name buffer, int64_t offset, int64_t size);

    /// Binds a buffer, 2D or 2D array texture, and leaves its unit active.
    void bind_texture(int unit, Enum target, Name texture);
    void bind_sampler(int unit, Name sampler);
    /// Binds one layer of a texture as an image that shaders write.
    void bind_image(int unit, Name texture, int32_t level, int32_t layer, Enum format);

    /// Binds the two framebuffers, and turns off all that could alter a blit between them.
    void prepare_blit(Name read_framebuffer, Name draw_framebuffer);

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
        /// The host wants no queries of its state, so there is no telling, or the driver has no debug groups.
        Omitted,
    };
    DebugGroups debug_groups();

private:
    /// One piece of state: what the host had set, and what is set now. Each is empty until it is known.
    template <typename T>
    struct Tracked {
        std::optional<T> host;
        std::optional<T> now;
        /// Api::deletions when `now` was set.
        uint64_t deletions = 0;
    };

    struct Range {
        int32_t buffer = 0;
        int64_t offset = 0;
        int64_t size = 0;
        bool operator==(const Range&) const = default;
    };

    /// Texture, level, layered, layer, access and format, as glBindImageTexture takes them.
    using Image = std::array<int32_t, 6>;

    /// As many as OpenGL 4.3 guarantees of the most plentiful, texture units.
    static constexpr int kSlots = 16;

    template <typename T, typename Query, typename Set>
    void change(Tracked<T>& tracked, const T& value, Query query, Set set);

    void activate(int32_t unit);
    void set_range(size_t index, int slot, const Range& range);
    void set_image(int unit, const Image& image);
    void set_framebuffer(size_t point, int32_t framebuffer);
    void set_switch(size_t index, int32_t on);
    void set_unpack(size_t index, int32_t value);
    void set_pixel_transfer(size_t index, float value);

    const Api& gl_;
    bool restore_;
    std::optional<DebugGroups> debug_groups_;
    std::optional<HostProgram> host_program_;
    /// Of program_, only what we set is tracked; host_program_ puts the host's back.
    Tracked<Name> program_;
    Tracked<int32_t> active_unit_;
    std::array<Tracked<int32_t>, 7> buffers_;
    std::array<std::array<Tracked<Range>, kSlots>, 2> ranges_;
    std::array<std::array<Tracked<int32_t>, 3>, kSlots> textures_;
    std::array<Tracked<int32_t>, kSlots> samplers_;
    std::array<Tracked<Image>, kSlots> images_;
    std::array<Tracked<int32_t>, 2> framebuffers_;
    std::array<Tracked<int32_t>, 3> switches_;
    std::array<Tracked<int32_t>, 5> unpack_;
    std::array<Tracked<float>, 9> pixel_transfer_;
};

}  // namespace tp::gl
