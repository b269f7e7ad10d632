#include "editor/toolkit/running/picture_conversion.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/toolkit/running/picture_texture.hpp"
#include "runtime/asset/asset.hpp"

namespace tp::toolkit {
namespace {

constexpr int64_t kIdentityOpset = 17;

/// Describes a tensor that holds one picture. It has rank 4 with a batch of one, rank 3, or rank 2 for a single
/// channel.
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

/// Interprets a shape as a picture, if it can be one. The channels are assumed to come first, unless only the last axis
/// could hold them. A free extent stays Dimension::kFree.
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
    return is_float(type) || type == ElementType::Uint8 || type == ElementType::Int8;
}

/// Interprets an input as a picture. Extents that the input leaves free stay free.
Picture input_picture(const Tensor& input, const ImageConvention* stored) {
    const bool has_layout = stored != nullptr && stored->layout != TensorLayout::Unspecified;
    const TensorLayout layout = has_layout ? stored->layout : input.layout;
    std::optional<Picture> picture = as_picture(input.shape.value_or(std::vector<Dimension>(4)), layout);
    if (picture && picture->channels == Dimension::kFree) picture->channels = stored != nullptr && stored->luma ? 1 : 3;
    if (!picture || !can_hold_pixels(input.type) || (picture->channels == 2 && stored == nullptr) ||
        !fits(input, importer::fixed_dimensions(picture->shape()))) {
        fail(Fault::Type, "input {} is {}, not a float or 8-bit picture of 1, 3 or 4 channels; give an array file",
             quote(input.name), declared_type(input));
    }
    return *picture;
}

/// Guesses whether an output is a picture. The test is stricter than for inputs, since lists of boxes and scores also
/// have rank 2 or 3.
bool looks_like_picture(const Picture& picture) {
    return picture.channels != 2 && (picture.rank == 4 || picture.channels == 3) && picture.height > 1 &&
           picture.width > 1;
}

bool leaves_unit_range(const Array& pixels) {
    for (int64_t i = 0, count = is_float(pixels.type) ? pixels.count() : 0; i < count; ++i) {
        if (const double value = pixels.real(i); value < 0 || value > 1) return true;
    }
    return false;
}

float guess_scale(const Array& array) {
    const std::vector<double> values = array.reals();
    const auto add_finite = [](double sum, double value) { return std::isfinite(value) ? sum + value : sum; };
    return std::accumulate(values.begin(), values.end(), 0.0, add_finite) / values.size() > 2 ? 255 : 1;
}

/// A model that copies one picture from its input to its output. With one of the two bound to a texture, running it
/// converts between that texture and a tensor.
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
        // Flipping is for pictures that GL has rendered bottom row first. A file already starts with its top row.
        image.flip = false;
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

}  // namespace

Pictures::Pictures(const Device& device, const Model& model) : device_(device), model_(model) {
    gladLoadGLContext(&gl_, HeadlessContext::loader);
}

Array Pictures::read(const std::filesystem::path& path, const Tensor& input, const Warn& warn) {
    const Array pixels = read_picture_file(path);
    const ImageConvention* stored = stored_convention(model_, input.name);
    if ((stored == nullptr || !stored->hdr) && leaves_unit_range(pixels)) {
        warn(fmt::format("{} has colours outside 0 to 1, which are clamped; to keep them, add hdr to --image {}=...",
                         quote_path(path), printable(input.name)));
    }
    return naming_file(path, [&] { return convert(pixels, input); });
}

Array Pictures::convert(const Array& pixels, const Tensor& input) {
    const int64_t height = pixels.shape[0];
    const int64_t width = pixels.shape[1];
    const ImageConvention* stored = stored_convention(model_, input.name);
    Picture picture = input_picture(input, stored);
    const ImageConvention convention = stored != nullptr ? *stored : ImageConvention{.luma = picture.channels == 1};
    const auto differs = [](int64_t declared, int64_t given) { return declared >= 0 && declared != given; };
    if (convention.fit == Fit::Exact && (differs(picture.width, width) || differs(picture.height, height))) {
        fail(Fault::Shape,
             "it is {} pixels wide and {} high, but input {} is {}; resize it, change that with --shape, or "
             "add --image {}=fit=stretch",
             width, height, quote(input.name), declared_type(input), printable(input.name));
    }
    Texture texture(gl_);
    texture.upload(pixels);
    Passage passage(device_, input.name, input.type, picture, convention);
    passage.instance.bind_texture(passage.in.c_str(), texture.name());
    originals_[input.name] = {pixels, passage.instance.mapping(passage.in)};
    passage.instance.enqueue();
    Array array = read_output(passage.instance, passage.out);
    picture.height = array.shape[picture.channels_last ? 1 : 2];
    picture.width = array.shape[picture.channels_last ? 2 : 3];
    array.shape = picture.shape();
    if (!zoom_) zoom_.emplace(static_cast<double>(width) / picture.width, static_cast<double>(height) / picture.height);
    return array;
}

const Pictures::Original* Pictures::original(const std::string& input) const {
    const auto found = originals_.find(input);
    return found == originals_.end() ? nullptr : &found->second;
}

std::optional<Bytes> Pictures::encode_png(const Array& array, const std::string& output) const {
    const ImageConvention* stored = stored_convention(model_, output);
    ImageConvention convention = stored != nullptr ? *stored : ImageConvention();
    const std::optional<Picture> picture = as_picture(importer::fixed_dimensions(array.shape), convention.layout);
    const bool is_one = picture && can_hold_pixels(array.type) && picture->shape() == array.shape;
    if (!is_one || array.count() == 0 || (stored == nullptr && !looks_like_picture(*picture))) return std::nullopt;
    if (stored == nullptr && is_float(array.type)) convention.scale = guess_scale(array);

    const auto [across, down] = convention.fit != Fit::Exact && zoom_ ? *zoom_ : std::pair(1.0, 1.0);
    const double most = convention.fit == Fit::Pad ? 1 : INFINITY;
    const int64_t width = std::max(std::llround(picture->width * std::min(across, most)), 1LL);
    const int64_t height = std::max(std::llround(picture->height * std::min(down, most)), 1LL);
    if (!is_picture_size(width, height)) return std::nullopt;
    Texture texture(gl_);
    texture.reserve(width, height);
    Passage passage(device_, output, array.type, *picture, convention);
    passage.instance.write(passage.in.c_str(), static_cast<tp_type>(array.type), array.bytes.data(),
                           array.bytes.size());
    passage.instance.bind_texture(passage.out.c_str(), texture.name());
    passage.instance.enqueue();
    return texture.download_png(picture->channels == 2 ? 3 : static_cast<int>(picture->channels));
}

}  // namespace tp::toolkit
