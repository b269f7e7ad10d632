#pragma once

#include "runtime/execute/context.hpp"

namespace tp::execute {

/// Uploads pictures through a ring of pixel buffers, each of which the driver may replace rather than wait for.
class ImageUpload {
public:
    /// Does all that can fail: copies the image to a pixel buffer, and gives a texture for it, the last one if that
    /// suits.
    SharedTexture stage(Context& context, const std::string& name, const gl::HostImage& image);
    /// Fills the texture from that buffer.
    void commit(Context& context, const gl::HostImage& image, SharedTexture texture);

private:
    SharedTexture texture_;
    std::array<SharedBuffer, 3> ring_;
    size_t next_ = 0;
};

}  // namespace tp::execute
