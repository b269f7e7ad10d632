#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/compile/plan.hpp"
#include "runtime/execute/stretches.hpp"
#include "runtime/gl/textures.hpp"
#include "runtime/graph/runner.hpp"

namespace tp::execute {

enum class Purpose : uint8_t { Weights, Transient, Other };

/// Counts some bytes toward a total for as long as it lives.
class MemoryCharge {
public:
    MemoryCharge(int64_t& total, int64_t bytes) : total_(total), bytes_(bytes) { total_ += bytes_; }
    MemoryCharge(const MemoryCharge&) = delete;
    MemoryCharge& operator=(const MemoryCharge&) = delete;
    ~MemoryCharge() { total_ -= bytes_; }

    /// Both must count toward the same total.
    void swap(MemoryCharge& other) noexcept { std::swap(bytes_, other.bytes_); }

private:
    int64_t& total_;
    int64_t bytes_;
};

struct OwnBuffer {
    gl::Buffer buffer;
    uint64_t serial;
    MemoryCharge charge;

    graph::Attachment attachment() const {
        return {.name = buffer.name(),
                .serial = serial,
                .shader_written = buffer.usage() == gl::BufferUsage::Computed,
                .room = buffer.size()};
    }
};

/// Exchanges the GL buffers, so that all who share either object see what the other held.
inline void swap_contents(OwnBuffer& a, OwnBuffer& b) {
    std::swap(a.buffer, b.buffer);
    std::swap(a.serial, b.serial);
    a.charge.swap(b.charge);
}

struct OwnTexture {
    gl::Texture texture;
    gl::TextureTarget target;
    const gl::Format& format;
    int width;
    int height;
    int layers;
    MemoryCharge charge;
};

using SharedBuffer = std::shared_ptr<OwnBuffer>;
using SharedTexture = std::shared_ptr<const OwnTexture>;

/// A tensor's values in a buffer.
struct DeviceTensor : compile::Form {
    graph::Attachment place;
    /// Keeps the buffer alive, if it is ours.
    SharedBuffer own;
    /// For a counted tensor, this holds the true extent as an int32.
    SharedBuffer count;
    /// For a cache, the extents of its buffer, which may have room for more. Otherwise it has no axes.
    Box stored;
    /// If its first axis is as long as a crowd's batch, this many of the first rows hold results.
    std::optional<int64_t> live_rows;
};

/// One run's transient memory.
struct Arenas {
    std::vector<SharedBuffer> buffers;
    bool leased = false;
};

/// All of a context's GPU memory. Only the GL thread may use it, except for holds().
class Memory {
public:
    int64_t bytes(Purpose purpose) const { return totals_[static_cast<size_t>(purpose)]; }

    /// Gives a number for Attachment::serial that no object has had before.
    uint64_t next_serial() { return ++serial_; }

    SharedBuffer allocate(graph::Queue& queue, int64_t size, std::string_view label,
                          gl::BufferUsage usage = gl::BufferUsage::Computed, Purpose purpose = Purpose::Other);

    /// Gives a buffer of at least this size from a pool. It returns to the pool when its last holder lets go.
    SharedBuffer temporary(graph::Queue& queue, int64_t size);

    /// Writes bytes into a buffer that may be the host's. They go through a temporary, since it may be immutable.
    void upload(graph::Queue& queue, const graph::Attachment& to, std::span<const std::byte> bytes);

    /// Replaces `picture` with a new texture, unless it already has this target, format and size.
    void ensure_texture(graph::Queue& queue, SharedTexture& picture, gl::TextureTarget target, const gl::Format& format,
                        int width, int height, int layers = 1);

    /// True if some plan has these weights on the GPU now. Any thread may ask.
    bool holds(const compile::Weights& weights);

    /// Uploads the weights, unless some plan has. They are packed here if `packed` is empty.
    SharedBuffer weights(graph::Queue& queue, const compile::Weights& weights, Bytes packed, std::string_view label);

    /// Gives arenas of at least these sizes that no other run is using. Clear `leased` to give them back. Whole runs
    /// follow one another in the command stream, so they can all share one set; only a paused run needs its own.
    Arenas& lease(graph::Queue& queue, const std::vector<int64_t>& sizes);

    /// Each instance can hold one lease, so no more arenas are kept than there are instances.
    void add_instance() { ++instances_; }
    void remove_instance();

    /// Frees idle temporaries, and idle arenas that are larger than `most` bytes.
    void trim(int64_t most);

private:
    std::array<int64_t, 3> totals_{};
    uint64_t serial_ = 0;
    size_t instances_ = 0;
    std::mutex weights_mutex_;
    std::map<Digest, std::weak_ptr<OwnBuffer>> weights_;
    std::list<Arenas> arenas_;
    std::vector<SharedBuffer> temporaries_;
};

}  // namespace tp::execute
