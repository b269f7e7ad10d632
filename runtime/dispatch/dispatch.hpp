#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

// How a compute shader is bound and dispatched, as plain data. Kernels describe themselves in these terms, and the
// render graph runs them; neither layer knows the other.
namespace tp::dispatch {

/// How a shader reaches a resource. A Command is the workgroup count of an indirect dispatch.
enum class Access : uint8_t {
    StorageRead,
    StorageWrite,
    BufferTexture,
    Texture,
    TextureArray,
    Image,
    Uniform,
    Command
};

constexpr bool writes(Access access) {
    return access == Access::StorageWrite || access == Access::Image;
}

/// The part of a buffer that is bound, in bytes.
struct Window {
    int64_t offset = 0;
    int64_t size = 0;
};

/// How a shader's items are dealt to its invocations.
struct Launch {
    /// The number of invocations in a workgroup.
    int workgroup = 1;
    /// The number of invocations that share an item. It divides `workgroup`.
    int team = 1;
    /// If this is not 0, each item continues the work of the one that comes `period` before it. A dispatch then has at
    /// most `period` workgroups, each of which is one team, and runs every `period`-th item of the range in order.
    int64_t period = 0;
    /// With a period, the most of them that one dispatch may run.
    int64_t most_periods = INT32_MAX;

    int items_in_workgroup() const { return workgroup / team; }

    /// The workgroups that the items from `first` to before `end` need. A workgroup's items begin at a multiple of
    /// their number, unless there is a period.
    int64_t workgroups(int64_t first, int64_t end) const {
        if (period > 0) return std::min(end - first, period);
        return (end + items_in_workgroup() - 1) / items_in_workgroup() - first / items_in_workgroup();
    }
};

/// A range of a shader's items that can be dispatched with the same bindings.
struct Band {
    int64_t first = 0;
    int64_t end = 0;
    /// One for each resource of the shader. It holds all that these items touch.
    std::vector<Window> windows;
    /// The shader's array of ivec4 at location 1. Location 0 takes the range of items in each dispatch.
    std::vector<int32_t> uniforms;
};

}  // namespace tp::dispatch
