#include "runtime/execute/bindings/image_upload.hpp"

#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

using enum Frame::Format;

/// The columns that share a U and a V.
int pairs_in(const Frame& frame) {
    return (frame.width + 1) / 2;
}

gl::HostPlane checked_plane(const std::string& name, const std::byte* first_row, int64_t pitch, int64_t row_bytes,
                            int rows) {
    if (pitch != 0 && pitch < row_bytes && pitch > -row_bytes)
        fail(Fault::InvalidArgument, "a row pitch for {} is {}, but a row takes {} bytes", quote(name), pitch,
             row_bytes);
    return {first_row, pitch != 0 ? pitch : row_bytes, row_bytes, rows};
}

/// The rows of U and V go below those of Y. Those of I420 lie side by side there.
gl::HostImage planar_image(const std::string& name, const Frame& frame) {
    const int pairs = pairs_in(frame);
    const int rows = (frame.height + 1) / 2;
    const bool apart = frame.format == I420;
    gl::HostImage image{gl::PixelOrder::Red, 2 * pairs, frame.height + rows};
    image.planes[0] = checked_plane(name, frame.pixels, frame.pitch, frame.width, frame.height);
    const int64_t usual_pitch = apart ? frame.pitch - frame.pitch / 2 : frame.pitch;
    for (int i = 0; i < (apart ? 2 : 1); ++i) {
        const gl::HostPlane& before = image.planes[i];
        if (frame.chroma[i] == nullptr && before.pitch < 0)
            fail(Fault::InvalidArgument, "the rows for {} run backwards, so 'chroma' must say where each plane is",
                 quote(name));
        gl::HostPlane& plane = image.planes[i + 1];
        plane = checked_plane(
            name, frame.chroma[i] != nullptr ? frame.chroma[i] : before.first_row + before.pitch * before.rows,
            frame.chroma_pitch != 0 ? frame.chroma_pitch : usual_pitch, apart ? pairs : image.width, rows);
        plane.left = i * pairs;
        plane.top = frame.height;
    }
    return image;
}

/// Says how a frame goes into its texture.
gl::HostImage image_of(const std::string& name, const Frame& frame) {
    if (frame.format == Nv12 || frame.format == I420) return planar_image(name, frame);
    gl::HostImage image{gl::PixelOrder::Red, 4 * pairs_in(frame), frame.height};
    if (frame.format != Yuyv) image = {static_cast<gl::PixelOrder>(frame.format), frame.width, frame.height};
    image.planes[0] = checked_plane(name, frame.pixels, frame.pitch, image.row_bytes(), frame.height);
    return image;
}

/// The arithmetic is that of ITU-R BT.601 and BT.709, which differ in the shares of red and blue in Y.
YuvView yuv_view(const Frame& frame) {
    const float red = frame.bt709 ? 0.2126F : 0.299F;
    const float blue = frame.bt709 ? 0.0722F : 0.114F;
    const float green = 1 - red - blue;
    const float range = frame.full_range ? 2 : 2 * 255.0F / 224;
    const float v_in_red = range * (1 - red);
    const float u_in_blue = range * (1 - blue);
    YuvView view{{0, 1}, {v_in_red, -u_in_blue * blue / green, -v_in_red * red / green, u_in_blue}, {2, 4, 2, 0}};
    if (!frame.full_range) view.luma = {16.0F / 255, 255.0F / 219};
    if (frame.format == Nv12) view.planes = {1, 2, 1, 1};
    if (frame.format == I420) view.planes = {1, 1, pairs_in(frame), 1};
    return view;
}

}  // namespace

UploadedFrame ImageUpload::stage(Context& context, const std::string& name, const Frame& frame) {
    graph::Queue queue = context.open_queue();
    const bool is_yuv = frame.format >= Nv12;
    const int largest = context.driver().info().texture_size / (is_yuv ? 2 : 1);
    if (frame.width < 1 || frame.height < 1 || frame.width > largest || frame.height > largest) {
        fail(Fault::Shape, "the picture for {} is {} by {}, but each side must be from 1 to {}", quote(name),
             frame.width, frame.height, largest);
    }
    image_ = image_of(name, frame);
    UploadedFrame staged{last_.texture, frame.width, frame.height};
    if (is_yuv) staged.yuv = yuv_view(frame);
    // Whoever shares the last frame must not find another kind of frame in its texture.
    if (staged.width != last_.width || staged.height != last_.height || staged.yuv != last_.yuv) staged.texture.reset();
    context.memory().ensure_texture(queue, staged.texture, gl::TextureTarget::Plain2D,
                                    gl::format_for(image_.order, context.driver().info().es), image_.width,
                                    image_.height);

    const int64_t size = image_.row_bytes() * image_.height;
    for (SharedBuffer& buffer : ring_) {
        if (!buffer || buffer->buffer.size() < size)
            buffer = context.memory().allocate(queue, size, "upload", gl::BufferUsage::Upload);
    }
    queue.run(graph::UploadPixels{ring_[next_ % ring_.size()]->buffer.name(), image_});
    return staged;
}

void ImageUpload::commit(Context& context, const UploadedFrame& staged) {
    last_ = staged;
    graph::Queue queue = context.open_queue();
    queue.run(graph::UnpackPixels{ring_[next_++ % ring_.size()]->buffer.name(), last_.texture->texture.name(), image_});
}

}  // namespace tp::execute
