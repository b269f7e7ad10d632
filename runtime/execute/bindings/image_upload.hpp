#pragma once

#include "runtime/execute/bindings/binding.hpp"
#include "runtime/execute/context.hpp"

namespace tp::execute {

/// A picture in host memory, as tp_image_desc describes it.
struct Frame {
    /// The first ones are those of gl::PixelOrder.
    enum class Format : uint8_t { Bgra, Rgba, Rgb, Red, Bgr, Nv12, I420, Yuyv };

    Format format = Format::Bgra;
    int width = 0;
    int height = 0;
    const std::byte* pixels = nullptr;
    std::array<const std::byte*, 2> chroma{};
    /// The bytes from one row to the next, or 0 for the default.
    int64_t pitch = 0;
    int64_t chroma_pitch = 0;
    bool bt709 = false;
    bool full_range = false;
};

/// A frame on the GPU. Y, U and V stay as they are, in a texture of one channel, and the shaders that read it convert
/// them.
struct UploadedFrame {
    SharedTexture texture;
    int width = 0;
    int height = 0;
    std::optional<YuvView> yuv;
};

/// Uploads frames through a ring of pixel buffers, each of which the driver may replace rather than wait for.
class ImageUpload {
public:
    /// Does all that can fail: copies the frame to a pixel buffer, and gives a texture for it, the last one if that
    /// suits.
    UploadedFrame stage(Context& context, const std::string& name, const Frame& frame);
    /// Fills the texture from that buffer.
    void commit(Context& context, const UploadedFrame& staged);

    /// The frame that was committed last.
    const UploadedFrame& last() const { return last_; }

private:
    UploadedFrame last_;
    gl::HostImage image_;
    std::array<SharedBuffer, 3> ring_;
    size_t next_ = 0;
};

}  // namespace tp::execute
