#pragma once

#include "runtime/compile/images.hpp"
#include "runtime/execute/memory.hpp"

// Where an input's or output's data is. A run keeps a copy, so that the host may bind anew while it is paused.
namespace tp::execute {

struct TextureBinding {
    gl::TexturePlace corner;
    int width = 0;
    int height = 0;
    gl::MipLevel level;
    compile::TextureSpec spec;
    bool transformed = false;
    /// The distances at depths 0 and 1.
    std::array<float, 2> depths{};
    /// The host gave no rectangle, and so means the whole level.
    bool whole_level = false;
    /// Set if the texture is ours.
    SharedTexture own;
};

struct InputTransform {
    compile::Transform matrix{1, 0, 0, 0, 1, 0};
    /// If not 0, the matrix is read from here instead.
    gl::Name buffer = 0;
    int64_t offset = 0;
};

struct Binding {
    /// Unless there are textures, the data is in `own` if that is set, and else in the host's buffer.
    std::vector<TextureBinding> textures;
    SharedBuffer own;
    graph::Attachment host;
    /// The bytes that the host's buffer has from the offset on.
    int64_t room = 0;
    InputTransform transform;
    /// For an output: where the host wants its count, if anywhere.
    graph::Attachment count;
    /// For an output: the barrier bits that the host's next use needs.
    gl::Barriers barriers = gl::barrier::kAll;

    bool is_hosts() const { return !textures.empty() || host.name != 0; }
    graph::Attachment buffer() const { return own ? own->attachment() : host; }
};

/// What the host says of a texture.
struct TextureRequest {
    gl::TexturePlace corner;
    /// No width means the whole level.
    int width = 0;
    int height = 0;
    ImageConvention convention;
    /// AsStored leaves it to the format.
    ColourSpace colour_space = ColourSpace::AsStored;
    int first_channel = 0;
    int channel_count = 0;
    std::array<float, 2> depths{};
    bool transformed = false;
    bool keep_alpha = false;
    gl::Name source = 0;
};

/// Checks the texture against the request, for the tensor `name`, which it is to feed or to be `written` from.
TextureBinding examine_texture(graph::Queue& queue, const std::string& name, const TextureRequest& request,
                               bool written);

/// The texture that lends an output its alpha or colour.
TextureBinding examine_source(graph::Queue& queue, const std::string& name, const TextureRequest& request);

/// What a run of the plan may need of the buffer that is bound to a port. A plan that stops says nothing of the
/// outputs, so they may need all that their buffers had.
inline int64_t bytes_needed(const compile::Plan& plan, size_t port, const Binding& binding) {
    return port < plan.inputs.size() || !plan.stop ? plan.port(port).bytes() : binding.room / 4 * 4;
}

/// Says how the host has changed one of the binding's objects since it bound it, so that a run cannot use it: "texture
/// has been deleted", for example. Empty if all is well. `bytes` is what the run needs of a buffer.
std::string describe_change(graph::Queue& queue, const Binding& binding, int64_t bytes);

/// Whether the two name the same objects of the host's, or both name none.
bool same_host_objects(const Binding& a, const Binding& b);

/// The same layout as TextureView in the shader library.
struct TextureView {
    compile::Transform matrix{};
    std::array<float, 2> element{};
    std::array<int32_t, 4> rect{};
    std::array<int32_t, 4> place{};
    std::array<float, 4> depth{};

    bool operator==(const TextureView&) const = default;
};

/// `tensor` is the size of the value that the shader sees in the texture's place.
TextureView view_of(const TextureBinding& texture, const InputTransform& transform, compile::Extent tensor);

/// Takes the tensor's (u, v) to the texture's texel coordinates.
compile::Transform texel_mapping(const TextureView& view);

}  // namespace tp::execute
