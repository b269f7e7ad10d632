#include "editor/cli/images.hpp"

#include <glad/gl.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "editor/importer/pinned_shapes.hpp"
#include "runtime/asset/asset.hpp"

namespace tp::cli {
namespace {

constexpr int64_t kMaxPixels = int64_t{1} << 26;
constexpr int64_t kIdentityOpset = 17;

/// One picture in a tensor of rank 4 (with a batch of one), 3, or 2 (with one channel).
struct Picture {
    size_t rank = 4;
    bool channels_last = false;
    int64_t channels = 3;
    int64_t height = 0;
    int64_t width = 0;

    Shape shape() const {
        if (rank == 2) return {height, width};
        Shape extents = channels_last ? Shape{height, width, channels} : Shape{channels, height, width};
        if (rank == 4) extents.insert(extents.begin(), 1);
        return extents;
    }
};

bool is_channel_count(int64_t extent) {
    return extent >= 1 && extent <= 4;
}

/// Channels come first, unless only the last axis can be them. A free extent stays Dimension::kFree.
std::optional<Picture> as_picture(const std::vector<Dimension>& shape, TensorLayout layout) {
    const size_t rank = shape.size();
    if (rank == 2) return Picture{rank, false, 1, shape[0].size, shape[1].size};
    if (rank != 3 && rank != 4) return std::nullopt;
    const int64_t first = shape[rank - 3].size;
    const int64_t middle = shape[rank - 2].size;
    const int64_t last = shape[rank - 1].size;
    const bool channels_last = layout == TensorLayout::Unspecified ? !is_channel_count(first) && is_channel_count(last)
                                                                   : layout == TensorLayout::Nhwc;
    const Picture picture =
        channels_last ? Picture{rank, true, last, first, middle} : Picture{rank, false, first, middle, last};
    if (picture.channels != Dimension::kFree && !is_channel_count(picture.channels)) return std::nullopt;
    return picture;
}

bool can_hold_pixels(ElementType type) {
    return is_float(type) || type == ElementType::Uint8;
}

const ImageConvention* stored_convention(const Model& model, const std::string& name) {
    const auto found = std::ranges::find(model.settings.images, name, &ImageSetting::tensor);
    return found == model.settings.images.end() ? nullptr : &found->convention;
}

/// The picture's extents that the input leaves free stay so.
Picture input_picture(const Tensor& input, const ImageConvention* stored) {
    const bool has_layout = stored != nullptr && stored->layout != TensorLayout::Unspecified;
    const TensorLayout layout = has_layout ? stored->layout : input.layout;
    std::optional<Picture> picture = as_picture(input.shape.value_or(std::vector<Dimension>(4)), layout);
    if (picture && picture->channels == Dimension::kFree) picture->channels = stored != nullptr && stored->luma ? 1 : 3;
    if (!picture || !can_hold_pixels(input.type) || (picture->channels == 2 && stored == nullptr) ||
        !fits(input, importer::fixed_dimensions(picture->shape()))) {
        fail(Fault::Type, "input {} is {}, not a float or uint8 picture of 1, 3 or 4 channels; give a .npy or .pb file",
             quote(input.name), declared_type(input));
    }
    return *picture;
}

/// Stricter than for inputs, since lists of boxes and scores have rank 2 or 3 too.
bool looks_like_picture(const Picture& picture) {
    return picture.channels != 2 && (picture.rank == 4 || picture.channels == 3) && picture.height > 1 &&
           picture.width > 1;
}

float guess_scale(const Array& array) {
    const std::vector<double> values = array.reals();
    const auto add_finite = [](double sum, double value) { return std::isfinite(value) ? sum + value : sum; };
    return std::accumulate(values.begin(), values.end(), 0.0, add_finite) / values.size() > 2 ? 255 : 1;
}

/// A model that passes one picture on unchanged, so that binding one end to a texture converts it.
struct Passage {
    Passage(const Device& device, const std::string& name, ElementType type, Picture picture, ImageConvention image)
        : in("input " + printable(name)),
          out("output " + printable(name)),
          instance(load(device, type, picture, image)) {}

    std::string in;
    std::string out;
    tensorpass::Instance instance;

private:
    tensorpass::Model load(const Device& device, ElementType type, Picture picture, ImageConvention image) const {
        picture.rank = 4;
        image.layout = picture.channels_last ? TensorLayout::Nhwc : TensorLayout::Nchw;
        Model model;
        model.tensors = {{in, TensorKind::Input, type, importer::fixed_dimensions(picture.shape())},
                         {out, TensorKind::Output}};
        model.graphs = {{"", {0}, {1}, {{"", "Identity", "", kIdentityOpset, {0}, {1}}}}};
        model.settings.images = {{in, image}, {out, image}};
        const Bytes file = asset::encode(model);
        return {device.context, file.data(), file.size()};
    }
};

class Texture {
public:
    Texture() { gladLoadGLContext(&gl, HeadlessContext::loader); }
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;
    ~Texture() { gl.DeleteTextures(1, &name); }

    /// Binds it too. False past the driver's limit or ours.
    bool make(GLenum format, int64_t width, int64_t height) {
        GLint longest = 0;
        gl.GetIntegerv(GL_MAX_TEXTURE_SIZE, &longest);
        if (width < 1 || height < 1 || std::max(width, height) > longest || width * height > kMaxPixels) return false;
        gl.GenTextures(1, &name);
        gl.BindTexture(GL_TEXTURE_2D, name);
        gl.TexStorage2D(GL_TEXTURE_2D, 1, format, width, height);
        return true;
    }

    GladGLContext gl{};
    GLuint name = 0;
};

[[noreturn]] void refuse_damaged() {
    const char* reason = stbi_failure_reason();
    fail(Fault::File, "the picture is cut short or damaged ({}); save it again", printable(reason ? reason : ""));
}

/// Gives the picture's width and height.
std::pair<int, int> upload(const Bytes& file, Texture& texture) {
    if (!as_text(file.span()).starts_with("\x89PNG") && !as_text(file.span()).starts_with("\xff\xd8")) {
        fail(Fault::File, "this is no PNG or JPEG picture, nor named .npy or .pb; convert it to one of those");
    }
    const auto* data = reinterpret_cast<const stbi_uc*>(file.data());
    const auto size = static_cast<int>(file.size());
    std::pair<int, int> claimed;
    std::pair<int, int> found;
    int channels = 0;
    if (!stbi_info_from_memory(data, size, &claimed.first, &claimed.second, &channels)) refuse_damaged();
    if (!texture.make(GL_RGBA16, claimed.first, claimed.second)) {
        fail(Fault::Unsupported, "it is {} by {}, past the driver's largest texture or {} pixels; shrink it",
             claimed.first, claimed.second, kMaxPixels);
    }
    // stb widens eight bits to sixteen exactly, so one path serves both depths.
    const std::unique_ptr<stbi_us, void (*)(void*)> rgba(
        stbi_load_16_from_memory(data, size, &found.first, &found.second, &channels, 4), stbi_image_free);
    if (!rgba || found != claimed) refuse_damaged();
    texture.gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, found.first, found.second, GL_RGBA, GL_UNSIGNED_SHORT, rgba.get());
    return found;
}

Bytes download_png(const Texture& texture, int width, int height, int64_t tensor_channels) {
    const int channels = tensor_channels == 2 ? 3 : static_cast<int>(tensor_channels);
    const GLenum format = channels == 1 ? GL_RED : channels == 3 ? GL_RGB : GL_RGBA;
    std::vector<uint8_t> pixels(int64_t{width} * height * channels);
    texture.gl.PixelStorei(GL_PACK_ALIGNMENT, 1);
    texture.gl.GetTexImage(GL_TEXTURE_2D, 0, format, GL_UNSIGNED_BYTE, pixels.data());
    Bytes png;
    const auto keep = [](void* user, void* data, int size) { *static_cast<Bytes*>(user) = Bytes::copy_of(data, size); };
    if (!stbi_write_png_to_func(keep, &png, width, height, channels, pixels.data(), 0)) throw std::bad_alloc();
    return png;
}

}  // namespace

Array Pictures::read(const std::filesystem::path& path, const Tensor& input) {
    const Bytes file = read_file(path, INT_MAX);
    return naming_file(path, [&] { return decode(file, input); });
}

Array Pictures::decode(const Bytes& file, const Tensor& input) {
    Texture texture;
    const auto [width, height] = upload(file, texture);
    const ImageConvention* stored = stored_convention(model_, input.name);
    Picture picture = input_picture(input, stored);
    const ImageConvention convention = stored != nullptr ? *stored : ImageConvention{.luma = picture.channels == 1};
    const auto differs = [](int64_t declared, int given) { return declared >= 0 && declared != given; };
    if (convention.fit == Fit::Exact && (differs(picture.width, width) || differs(picture.height, height))) {
        fail(Fault::Shape,
             "it is {} pixels wide and {} high, but input {} is {}; resize it, or import the model with --shape, or "
             "with --image {}=fit=stretch",
             width, height, quote(input.name), declared_type(input), printable(input.name));
    }
    Passage passage(device_, input.name, input.type, picture, convention);
    passage.instance.bind_texture(passage.in.c_str(), texture.name);
    passage.instance.enqueue();
    Array array = read_output(passage.instance, passage.out);
    picture.height = array.shape[picture.channels_last ? 1 : 2];
    picture.width = array.shape[picture.channels_last ? 2 : 3];
    array.shape = picture.shape();
    if (!zoom_) zoom_.emplace(static_cast<double>(width) / picture.width, static_cast<double>(height) / picture.height);
    return array;
}

std::optional<Bytes> Pictures::encode_png(const Array& array, const std::string& output) const {
    const ImageConvention* stored = stored_convention(model_, output);
    ImageConvention convention = stored != nullptr ? *stored : ImageConvention();
    const std::optional<Picture> picture = as_picture(importer::fixed_dimensions(array.shape), convention.layout);
    const bool is_one = picture && can_hold_pixels(array.type) && picture->shape() == array.shape;
    if (!is_one || array.count() == 0 || (stored == nullptr && !looks_like_picture(*picture))) return std::nullopt;
    if (stored == nullptr && is_float(array.type)) convention.scale = guess_scale(array);

    const auto [across, down] = convention.fit != Fit::Exact && zoom_ ? *zoom_ : std::pair(1.0, 1.0);
    const double most = convention.fit == Fit::Pad ? 1 : kMaxPixels;
    const int64_t width = std::max(std::llround(picture->width * std::min(across, most)), 1LL);
    const int64_t height = std::max(std::llround(picture->height * std::min(down, most)), 1LL);
    Texture texture;
    if (!texture.make(GL_RGBA8, width, height)) return std::nullopt;
    Passage passage(device_, output, array.type, *picture, convention);
    passage.instance.write(passage.in.c_str(), static_cast<tp_type>(array.type), array.bytes.data(),
                           array.bytes.size());
    passage.instance.bind_texture(passage.out.c_str(), texture.name);
    passage.instance.enqueue();
    return download_png(texture, static_cast<int>(width), static_cast<int>(height), picture->channels);
}

}  // namespace tp::cli
