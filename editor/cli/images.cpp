#include "editor/cli/images.hpp"

#include <stb_image.h>
#include <stb_image_write.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "editor/cli/model_file.hpp"
#include "editor/importer/pinned_shapes.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

constexpr int64_t kMaxPixels = int64_t{1} << 26;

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

    int64_t pixels() const { return height * width; }

    int64_t index(int64_t pixel, int64_t channel) const {
        return channels_last ? pixel * channels + channel : channel * pixels() + pixel;
    }
};

bool is_channel_count(int64_t extent) {
    return extent == 1 || extent == 3 || extent == 4;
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
    Picture picture =
        channels_last ? Picture{rank, true, last, first, middle} : Picture{rank, false, first, middle, last};
    if (picture.channels == Dimension::kFree) picture.channels = 3;
    return is_channel_count(picture.channels) ? std::optional(picture) : std::nullopt;
}

bool can_hold_pixels(ElementType type) {
    return is_float(type) || type == ElementType::Uint8;
}

Picture picture_for(const Tensor& input, int width, int height) {
    std::optional<Picture> picture = input.shape ? as_picture(*input.shape, input.layout) : Picture();
    if (!picture || !can_hold_pixels(input.type)) {
        fail(Fault::Type, "input {} is {}, not a float or uint8 picture of 1, 3 or 4 channels; give a .npy or .pb file",
             quote(input.name), declared_type(input));
    }
    picture->height = height;
    picture->width = width;
    if (picture->pixels() > kMaxPixels) {
        fail(Fault::Unsupported, "it has {} pixels, past the limit of {}; shrink it", picture->pixels(), kMaxPixels);
    }
    if (!fits(input, importer::fixed_dimensions(picture->shape()))) {
        fail(
            Fault::Shape,
            "it is {} pixels wide and {} high, which makes {}, but input {} is {}; resize it, or import the model with "
            "--shape",
            width, height, to_string(picture->shape()), quote(input.name), declared_type(input));
    }
    return *picture;
}

[[noreturn]] void refuse_damaged() {
    const char* reason = stbi_failure_reason();
    fail(Fault::File, "the picture is cut short or damaged ({}); save it again", printable(reason ? reason : ""));
}

Array decode_image(const Bytes& file, const Tensor& input) {
    if (!as_text(file.span()).starts_with("\x89PNG") && !as_text(file.span()).starts_with("\xff\xd8")) {
        fail(Fault::File, "this is no PNG or JPEG picture, nor named .npy or .pb; convert it to one of those");
    }
    const auto* data = reinterpret_cast<const stbi_uc*>(file.data());
    const auto size = static_cast<int>(file.size());
    int width = 0;
    int height = 0;
    int stored_channels = 0;
    if (!stbi_info_from_memory(data, size, &width, &height, &stored_channels)) refuse_damaged();
    const Picture picture = picture_for(input, width, height);
    // stb widens eight bits to sixteen exactly, so one path serves both depths.
    const std::unique_ptr<stbi_us, void (*)(void*)> rgba(
        stbi_load_16_from_memory(data, size, &width, &height, &stored_channels, 4), stbi_image_free);
    if (!rgba || width != picture.width || height != picture.height) refuse_damaged();

    std::vector<double> values(picture.pixels() * picture.channels);
    for (int64_t pixel = 0; pixel < picture.pixels(); ++pixel) {
        const stbi_us* colour = rgba.get() + pixel * 4;
        const double luma = 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2];  // ITU-R BT.601.
        for (int64_t channel = 0; channel < picture.channels; ++channel) {
            const double level = (picture.channels == 1 ? luma : colour[channel]) / 65535;
            values[picture.index(pixel, channel)] = is_float(input.type) ? level : std::round(level * 255);
        }
    }
    return Array::from_doubles(input.type, picture.shape(), values);
}

/// Stricter than for inputs, since lists of boxes and scores have rank 2 or 3 too.
std::optional<Picture> output_picture(const Array& array) {
    const std::optional<Picture> picture =
        as_picture(importer::fixed_dimensions(array.shape), TensorLayout::Unspecified);
    const bool plausible = picture && can_hold_pixels(array.type) && picture->shape() == array.shape &&
                           (picture->rank == 4 || picture->channels == 3) && picture->height > 1 &&
                           picture->width > 1 && picture->pixels() <= kMaxPixels;
    return plausible ? picture : std::nullopt;
}

}  // namespace

Array read_image(const std::filesystem::path& path, const Tensor& input) {
    const Bytes file = read_file(path, INT_MAX);
    return naming_file(path, [&] { return decode_image(file, input); });
}

std::optional<Bytes> encode_png(const Array& array) {
    const std::optional<Picture> picture = output_picture(array);
    if (!picture) return std::nullopt;
    const std::vector<double> values = array.reals();
    const auto add_finite = [](double sum, double value) { return std::isfinite(value) ? sum + value : sum; };
    const double mean = std::accumulate(values.begin(), values.end(), 0.0, add_finite) / values.size();
    const double scale = is_float(array.type) && mean <= 2 ? 255 : 1;

    std::vector<uint8_t> pixels(values.size());
    for (int64_t pixel = 0; pixel < picture->pixels(); ++pixel) {
        for (int64_t channel = 0; channel < picture->channels; ++channel) {
            const int64_t level = saturate_to_int64(std::round(values[picture->index(pixel, channel)] * scale));
            pixels[pixel * picture->channels + channel] = std::clamp<int64_t>(level, 0, 255);
        }
    }
    Bytes png;
    const auto keep = [](void* user, void* data, int size) { *static_cast<Bytes*>(user) = Bytes::copy_of(data, size); };
    if (!stbi_write_png_to_func(keep, &png, picture->width, picture->height, picture->channels, pixels.data(), 0)) {
        throw std::bad_alloc();
    }
    return png;
}

}  // namespace tp::cli
