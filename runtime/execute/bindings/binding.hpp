#pragma once

#include "runtime/compile/images/texture_conversion.hpp"
#include "runtime/execute/memory.hpp"

// Where an input's or output's data is. A run keeps a copy, so that the host may bind anew while it is paused.
namespace tp::execute {

/// Tells shaders how a texture holds Y, U and V. TextureView in the shader library describes the members.
struct YuvView {
    std::array<float, 2> luma{};
    std::array<float, 4> chroma{};
    std::array<int32_t, 4> planes{};

    bool operator==(const YuvView&) const = default;
};

/// A rectangle in a texture, as it was when it was bound, with how it is to be converted.
struct TextureBinding {
    gl::TexturePlace corner;
    int width = 0;
    int height = 0;
    gl::MipLevel level;
    compile::TextureSpec spec;
    bool transformed = false;
    /// The distances from the eye at the depths 0 and 1, or zeros if depth is to stay as it is.
    std::array<float, 2> depths{};
    /// The host gave no rectangle, and so means the whole level.
    bool whole_level = false;
    /// The layers from the corner's on that a batch may read.
    int layers = 1;
    YuvView yuv;
    /// Keeps the texture alive if it is ours, and is null otherwise.
    SharedTexture own;

    /// Whether a staging copy of it must be of the whole level, because a blit of its rectangle will not do.
    bool is_copied_whole() const { return !level.can_blit() || yuv != YuvView(); }
};

/// The affine map from an input tensor to its picture, as tp_instance_set_transform gives it.
struct InputTransform {
    compile::Transform matrix{1, 0, 0, 0, 1, 0};
    /// If this is not 0, each run reads the matrix from this buffer instead.
    gl::Name buffer = 0;
    int64_t offset = 0;
    /// For a batch, the number of transforms in the buffer.
    int64_t count = 0;
    /// For a batch whose transforms lead to another tensor, the matrix from that to the texture's texels.
    std::optional<compile::Transform> mapping;
    /// The buffer of ours that holds a batch's transforms from host memory.
    SharedBuffer own;
};

/// Where one port's data is.
struct Binding {
    /// The data is in these textures if there are any. Otherwise it is in `own` if that is set, and else in the host's
    /// buffer.
    std::vector<TextureBinding> textures;
    SharedBuffer own;
    graph::Attachment host;
    /// The bytes that the host's buffer has from the offset on.
    int64_t room = 0;
    InputTransform transform;
    /// For an output: where the host wants its count, if anywhere. For an input: where the number of its rows is.
    graph::Attachment count;
    /// For an output: the barrier bits that the host's next use needs.
    gl::Barriers barriers = gl::barrier::kAll;

    /// For state: a run uses `own` where it is, even if it keeps copies of its other inputs and outputs.
    bool direct = false;

    bool is_hosts() const { return !textures.empty() || host.name != 0; }
    graph::Attachment buffer() const { return own ? own->attachment() : host; }
};

/// What the host says of a texture.
struct TextureRequest {
    gl::TexturePlace corner;
    /// A width of 0 means the whole mip level.
    int width = 0;
    int height = 0;
    ImageConvention convention;
    /// With AsStored, the texture's format decides.
    ColourSpace colour_space = ColourSpace::AsStored;
    int first_channel = 0;
    int channel_count = 0;
    std::array<float, 2> depths{};
    bool transformed = false;
    bool keep_alpha = false;
    bool batch = false;
    bool area = false;
    gl::Name source = 0;
    std::optional<YuvView> yuv;
};

/// Checks a texture against what the host says of it. It is to feed the input `name` or, if `written`, to take that
/// output.
TextureBinding examine_texture(graph::Queue& queue, const std::string& name, const TextureRequest& request,
                               bool written);

/// The same for the source texture, which lends an output its alpha or its colour.
TextureBinding examine_source(graph::Queue& queue, const std::string& name, const TextureRequest& request);

/// What a run of the plan may need of the buffer that is bound to a port. A plan that stops says nothing of the
/// outputs, so they may need all that their buffers had.
inline int64_t bytes_needed(const compile::Plan& plan, const compile::RunSizes& sizes, size_t port,
                            const Binding& binding) {
    return port < plan.inputs.size() || !plan.stop ? sizes.ports[port].bytes() : binding.room / 4 * 4;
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
    std::array<float, 2> depth{};
    YuvView yuv;

    bool operator==(const TextureView&) const = default;
};

/// Gives the numbers with which a shader finds its way in the texture. `tensor` is the width and height of the tensor
/// that the texture stands for.
TextureView view_of(const TextureBinding& texture, const InputTransform& transform, compile::Extent tensor);

/// Gives the matrix that takes the tensor's (u, v) to the texture's texel coordinates.
compile::Transform texel_mapping(const TextureView& view);

}  // namespace tp::execute
