#pragma once

#include "runtime/gl/driver.hpp"

namespace tp::graph {

/// Where a resource or an arena is: a place in a buffer, or a texture.
struct Attachment {
    gl::Name name = 0;
    int64_t offset = 0;
    /// GL gives the names of deleted objects out again. A different serial says that this is another object.
    uint64_t serial = 0;
    /// The part of a texture that is written. A texture that is read needs all its mipmaps if `level` is above 0.
    int level = 0;
    int layer = 0;
    /// False for a buffer of ours that no shader ever writes. Transfers to and from it need no barrier.
    bool shader_written = true;
    /// The bytes that a buffer has from `offset` on. It may be smaller than its resource, if the run's tensor is.
    int64_t room = INT64_MAX;

    /// The place this many bytes further on.
    Attachment operator+(int64_t bytes) const {
        Attachment result = *this;
        result.offset += bytes;
        result.room -= bytes;
        return result;
    }

    bool operator==(const Attachment&) const = default;
};

}  // namespace tp::graph
