#include "runtime/execute/bindings/image_upload.hpp"

#include "runtime/model/error.hpp"

namespace tp::execute {

SharedTexture ImageUpload::stage(Context& context, const std::string& name, const gl::HostImage& image) {
    graph::Queue queue = context.open_queue();
    const int largest = context.driver().info().texture_size;
    if (image.width < 1 || image.height < 1 || image.width > largest || image.height > largest) {
        fail(Fault::Shape, "the picture for {} is {} by {}, but each side must be from 1 to {}", quote(name),
             image.width, image.height, largest);
    }
    if (image.row_pitch != 0 && image.row_pitch < image.row_bytes() && image.row_pitch > -image.row_bytes()) {
        fail(Fault::InvalidArgument, "the row pitch for {} is {}, but a row takes {} bytes", quote(name),
             image.row_pitch, image.row_bytes());
    }
    SharedTexture texture = texture_;
    context.memory().ensure_texture(queue, texture, gl::TextureTarget::Plain2D, gl::format_for(image.order),
                                    image.width, image.height);

    const int64_t size = image.row_bytes() * image.height;
    for (SharedBuffer& buffer : ring_) {
        if (!buffer || buffer->buffer.size() < size)
            buffer = context.memory().allocate(queue, size, "upload", gl::BufferUsage::Upload);
    }
    queue.run(graph::UploadPixels{ring_[next_ % ring_.size()]->buffer.name(), image});
    return texture;
}

void ImageUpload::commit(Context& context, const gl::HostImage& image, SharedTexture texture) {
    texture_ = std::move(texture);
    graph::Queue queue = context.open_queue();
    queue.run(graph::UnpackPixels{ring_[next_++ % ring_.size()]->buffer.name(), texture_->texture.name(), image});
}

}  // namespace tp::execute
