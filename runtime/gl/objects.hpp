#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "runtime/gl/formats.hpp"
#include "runtime/gl/state.hpp"

// GL objects of our own. Each is deleted with its owner, and the context must be current then.
namespace tp::gl {

/// Owns the name of one object.
class Object {
public:
    enum class Kind : uint8_t { Buffer, Texture, Sampler, Framebuffer, Query };

    Object() = default;
    Object(const Api& gl, Kind kind);
    Object(Object&& other) noexcept : gl_(other.gl_), kind_(other.kind_), name_(std::exchange(other.name_, 0)) {}
    Object& operator=(Object&& other) noexcept;
    ~Object();

    Name name() const { return name_; }

private:
    const Api* gl_ = nullptr;
    Kind kind_ = Kind::Buffer;
    Name name_ = 0;
};

/// Who writes a buffer, which tells the driver where best to keep it.
enum class BufferUsage : uint8_t {
    /// Shaders write it, and so may copies and uploads.
    Computed,
    /// Only copies and uploads write it, and shaders read much of it.
    Input,
    /// It is uploaded once.
    Weights,
    /// It is small, and is uploaded in many runs.
    Parameters,
    /// The host's data passes through it on the way to the GPU.
    Upload,
    /// Results pass through it on the way to the host.
    Readback,
};

class Buffer {
public:
    /// The contents are undefined. Throws OutOfMemory.
    Buffer(StateGuard& state, int64_t size, BufferUsage usage, std::string_view label);

    Name name() const { return object_.name(); }
    int64_t size() const { return size_; }
    BufferUsage usage() const { return usage_; }

private:
    Object object_;
    int64_t size_;
    BufferUsage usage_;
};

/// A texture of one mip level and one layer.
class Texture {
public:
    /// Throws OutOfMemory.
    Texture(StateGuard& state, TextureTarget target, FormatId format, int width, int height, std::string_view label,
            int layers = 1);

    Name name() const { return object_.name(); }

private:
    Object object_;
};

/// A sampler that takes the nearest texel. Through it, a texture is complete whatever filters the host left on it.
class Sampler {
public:
    /// With `mipmaps` it can reach the mip levels above the base, and needs all of them to exist.
    Sampler(const Driver& driver, bool mipmaps);

    Name name() const { return object_.name(); }

private:
    Object object_;
};

/// Tells when the GPU has finished the commands that came before it.
class Fence {
public:
    void insert(StateGuard& state);
    /// Never waits.
    bool passed(StateGuard& state) const;

private:
    struct Deleter {
        const Api* gl;
        void operator()(void* sync) const;
    };
    std::unique_ptr<void, Deleter> sync_{nullptr, Deleter{nullptr}};
};

/// Records the time at which the GPU reaches a place in the commands. Elapsed-time queries would not do: llvmpipe gives
/// 0 for one round a dispatch, and the host may have one of its own running.
///
/// If the driver has no timestamps, insert() waits for the GPU and reads the CPU's clock. A frame must not do that.
class Timestamp {
public:
    explicit Timestamp(StateGuard& state) : query_(state.gl(), Object::Kind::Query) {}

    /// Whether the driver has timestamps, so that insert() does not wait.
    static bool is_native(const StateGuard& state);

    void insert(StateGuard& state) const;
    /// In nanoseconds. Without `wait`, it gives nothing until the GPU has got there.
    std::optional<uint64_t> read(StateGuard& state, bool wait) const;

private:
    Object query_;
    mutable uint64_t clock_ = 0;
};

/// Names the commands of a scope, for RenderDoc and its like. The host's debug callback and log hear nothing of it.
class DebugGroup {
public:
    DebugGroup(StateGuard& state, std::string_view name);
    DebugGroup(const DebugGroup&) = delete;
    DebugGroup& operator=(const DebugGroup&) = delete;
    ~DebugGroup();

private:
    StateGuard& state_;
};

/// The size of any buffer, ours or the host's, or -1 if the name is not a buffer's.
int64_t buffer_size(StateGuard& state, Name buffer);

}  // namespace tp::gl
