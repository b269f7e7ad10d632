#include "picture.hpp"

#include <algorithm>
#include <cmath>

#include "../support/widgets.hpp"

namespace tp::inspector {
namespace {

constexpr int64_t kMostTexels = 4096;

// The few GL constants that are needed are defined here, so that the panels work with any loader's header.
constexpr unsigned kTexture2d = 0x0DE1;
constexpr unsigned kTextureBinding = 0x8069;
constexpr unsigned kSamplerBinding = 0x8919;
constexpr unsigned kUnpackBuffer = 0x88EC;
constexpr unsigned kUnpackBufferBinding = 0x88EF;
constexpr unsigned kMagFilter = 0x2800;
constexpr unsigned kMinFilter = 0x2801;
constexpr unsigned kWrapS = 0x2802;
constexpr unsigned kWrapT = 0x2803;
constexpr unsigned kRgba = 0x1908;
constexpr unsigned kUnsignedByte = 0x1401;
constexpr int kRgba8 = 0x8058;
constexpr int kNearest = 0x2600;
constexpr int kLinear = 0x2601;
constexpr int kLinearMipmapNearest = 0x2701;
constexpr int kClampToEdge = 0x812F;
/// The pixel unpack state and its defaults: row length, skipped rows, skipped pixels and alignment.
constexpr std::array<std::pair<unsigned, int>, 4> kUnpackState{{{0x0CF2, 0}, {0x0CF3, 0}, {0x0CF4, 0}, {0x0CF5, 4}}};

template <typename... Args>
void gl(GlLoader loader, const char* name, Args... args) {
    reinterpret_cast<void (*)(Args...)>(loader(name))(args...);
}

int gl_integer(GlLoader loader, unsigned name) {
    int value = 0;
    gl(loader, "glGetIntegerv", name, &value);
    return value;
}

/// A draw callback whose data is the loader. The first call takes the back end's sampler off unit 0, so that a
/// texture's own filters apply, and the second puts it back.
void swap_sampler(const ImDrawList* /*list*/, const ImDrawCmd* command) {
    static thread_local unsigned other = 0;
    const auto loader = reinterpret_cast<GlLoader>(command->UserCallbackData);
    gl(loader, "glBindSampler", 0U, std::exchange(other, gl_integer(loader, kSamplerBinding)));
}

/// Approximates Matplotlib's viridis colour map by interpolating between five of its colours.
ImU32 viridis(int shade) {
    static const std::array<ImU32, 256> kTable = [] {
        constexpr std::array kStops{IM_COL32(68, 1, 84, 255), IM_COL32(59, 82, 139, 255), IM_COL32(33, 145, 140, 255),
                                    IM_COL32(94, 201, 98, 255), IM_COL32(253, 231, 37, 255)};
        std::array<ImU32, 256> table{};
        for (int i = 0; i < 256; ++i) table[i] = ui::mix(kStops[i / 64], kStops[i / 64 + 1], (i % 64) / 63.0F);
        return table;
    }();
    return kTable[shade];
}

int shade_of(double value, double low, double high) {
    const double share = (value - low) / (high - low);
    return share > 0 ? static_cast<int>(std::min(share, 1.0) * 255 + 0.499) : 0;
}

}  // namespace

Texture::~Texture() {
    if (name_ != 0) gl(loader_, "glDeleteTextures", 1, &name_);
}

void Texture::upload(const Pixels& pixels, bool smooth) {
    const int texture = gl_integer(loader_, kTextureBinding);
    const int buffer = gl_integer(loader_, kUnpackBufferBinding);
    auto unpack = kUnpackState;
    for (auto& [name, value] : unpack) {
        gl(loader_, "glPixelStorei", name, std::exchange(value, gl_integer(loader_, name)));
    }
    if (name_ == 0) gl(loader_, "glGenTextures", 1, &name_);
    gl(loader_, "glBindBuffer", kUnpackBuffer, 0);
    gl(loader_, "glBindTexture", kTexture2d, name_);
    gl(loader_, "glTexParameteri", kTexture2d, kMagFilter, smooth ? kLinear : kNearest);
    gl(loader_, "glTexParameteri", kTexture2d, kMinFilter, kLinearMipmapNearest);
    for (const unsigned wrap : {kWrapS, kWrapT}) gl(loader_, "glTexParameteri", kTexture2d, wrap, kClampToEdge);
    gl(loader_, "glTexImage2D", kTexture2d, 0, kRgba8, pixels.width, pixels.height, 0, kRgba, kUnsignedByte,
       pixels.colours.data());
    gl(loader_, "glGenerateMipmap", kTexture2d);
    gl(loader_, "glBindTexture", kTexture2d, texture);
    gl(loader_, "glBindBuffer", kUnpackBuffer, buffer);
    for (const auto& [name, value] : unpack) gl(loader_, "glPixelStorei", name, value);
}

void Texture::draw(ImDrawList& list, ImVec2 min, ImVec2 max) const {
    list.AddCallback(swap_sampler, reinterpret_cast<void*>(loader_));
    // ImTextureID is a pointer in some versions, and an integer in others.
    list.AddImage((ImTextureID)uintptr_t{name_}, min, max);
    list.AddCallback(swap_sampler, reinterpret_cast<void*>(loader_));
}

Slice Slice::of(const Extents& shape, tp_layout layout) {
    Slice slice;
    slice.shape = shape;
    slice.index.assign(shape.size(), 0);
    std::vector<int> axes;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] > 1) axes.push_back(axis);
    }
    const auto take = [&] {
        const int axis = axes.empty() ? -1 : axes.back();
        if (!axes.empty()) axes.pop_back();
        return axis;
    };
    const size_t rank = shape.size();
    const bool looks_last = axes.size() >= 3 && shape[rank - 1] <= 4 && shape[rank - 2] > 4 && shape[rank - 3] > 4;
    const bool last = layout == TP_LAYOUT_DEFAULT ? looks_last : layout == TP_LAYOUT_NHWC;
    if (last && axes.size() >= 3) slice.channels = take();
    if (axes.size() >= 2) slice.columns = take();
    slice.rows = take();
    if (slice.channels < 0) slice.channels = take();
    const bool is_picture = slice.extent(slice.rows) > 8 && slice.extent(slice.columns) > 8;
    if (is_picture && slice.extent(slice.channels) == 3) slice.palette = Palette::Rgb;
    if (is_picture && slice.channels < 0 && rank == 4) slice.palette = Palette::Grey;
    return slice;
}

int64_t Slice::stride(int axis) const {
    int64_t stride = axis < 0 ? 0 : 1;
    for (size_t later = axis + 1; axis >= 0 && later < shape.size(); ++later) stride *= shape[later];
    return stride;
}

int64_t Slice::tiles_across() const {
    const auto tiles = static_cast<double>(extent(channels));
    const double aspect = static_cast<double>(extent(rows) + 1) / static_cast<double>(extent(columns) + 1);
    return static_cast<int64_t>(std::clamp(std::round(std::sqrt(1.5 * tiles * aspect)), 1.0, tiles));
}

int64_t Slice::width() const {
    return grid ? tiles_across() * (extent(columns) + 1) - 1 : extent(columns);
}

int64_t Slice::height() const {
    return grid ? ((extent(channels) - 1) / tiles_across() + 1) * (extent(rows) + 1) - 1 : extent(rows);
}

int64_t Slice::element(int64_t x, int64_t y) const {
    if (x < 0 || y < 0 || x >= width() || y >= height()) return -1;
    int64_t channel = channels < 0 || in_colour() ? 0 : index[channels];
    if (grid) {
        channel = y / (extent(rows) + 1) * tiles_across() + x / (extent(columns) + 1);
        x %= extent(columns) + 1;
        y %= extent(rows) + 1;
        if (x == extent(columns) || y == extent(rows) || channel >= extent(channels)) return -1;
    }
    int64_t element = 0;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        element = element * shape[axis] + (axis == rows       ? y
                                           : axis == columns  ? x
                                           : axis == channels ? channel
                                                              : index[axis]);
    }
    return element;
}

void Slice::show(int64_t element) {
    for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) index[axis] = element % shape[axis];
}

bool Slice::locate(int64_t wanted, int64_t& x, int64_t& y) const {
    const auto along = [&](int axis) { return axis < 0 ? 0 : wanted / stride(axis) % shape[axis]; };
    x = along(columns) + (grid ? along(channels) % tiles_across() * (extent(columns) + 1) : 0);
    y = along(rows) + (grid ? along(channels) / tiles_across() * (extent(rows) + 1) : 0);
    return wanted >= 0 && element(x, y) == wanted - (in_colour() ? along(channels) * stride(channels) : 0);
}

ImU32 Slice::colour(double value) const {
    if (!std::isfinite(value)) return std::isnan(value) ? kNanColour : kInfinityColour;
    const int shade = shade_of(value, low, high);
    return palette == Palette::Grey || in_colour() ? IM_COL32(shade, shade, shade, 255) : viridis(shade);
}

Pixels Slice::render(const Values& values, int64_t most) const {
    const int64_t step_x = (width() - 1) / most + 1;
    const int64_t step_y = (height() - 1) / most + 1;
    Pixels pixels{static_cast<int>((width() - 1) / step_x + 1), static_cast<int>((height() - 1) / step_y + 1)};
    pixels.colours.reserve(static_cast<size_t>(pixels.width) * pixels.height);
    const int64_t along = stride(columns) * step_x;
    const int64_t across = stride(channels);
    const int64_t tile = extent(columns) + 1;
    const bool coloured = in_colour();
    const auto paint = [&](int64_t at) {
        if (!coloured) return colour(values.at(at));
        std::array rgb{values.at(at), values.at(at + across), values.at(at + 2 * across)};
        if (const double sum = rgb[0] + rgb[1] + rgb[2]; !std::isfinite(sum)) return colour(sum);
        if (palette == Palette::Bgr) std::swap(rgb[0], rgb[2]);
        return IM_COL32(shade_of(rgb[0], low, high), shade_of(rgb[1], low, high), shade_of(rgb[2], low, high), 255);
    };
    for (int64_t y = 0; y < pixels.height; ++y) {
        // Within a row of one tile, elements are evenly spaced.
        for (int64_t x = 0, at = -1, end = 0; x < pixels.width; ++x) {
            const int64_t cell = x * step_x;
            if (cell >= end) {
                at = element(cell, y * step_y);
                end = cell % tile == tile - 1 ? cell + 1 : (cell / tile + 1) * tile - 1;
            } else if (at >= 0) {
                at += along;
            }
            pixels.colours.push_back(at < 0 ? ui::kCanvas : paint(at));
        }
    }
    return pixels;
}

void Picture::draw(ImDrawList& list, const std::shared_ptr<const Reading>& reading, const Slice& slice, ImVec2 min,
                   ImVec2 max) {
    if (reading != reading_ || !(slice == slice_)) {
        reading_ = reading;
        slice_ = slice;
        texture_.upload(slice.render(reading->values, kMostTexels));
    }
    texture_.draw(list, min, max);
}

void Picture::thumbnail(const std::shared_ptr<const Reading>& reading, tp_layout layout, bool bgr, ImVec2 room) {
    if (reading->values.count() == 0) return ImGui::Dummy(room);
    Slice slice = Slice::of(reading->values.shape, layout);
    if (slice.columns < 0) std::swap(slice.rows, slice.columns);
    if (bgr && slice.in_colour()) slice.palette = Palette::Bgr;
    slice.grid = !slice.in_colour() && slice.channels >= 0;
    slice.low = reading->statistics.minimum;
    slice.high = reading->statistics.maximum;
    const ImVec2 cells(static_cast<float>(slice.width()), static_cast<float>(slice.height()));
    const ImVec2 size = cells * std::min(room.x / cells.x, room.y / cells.y);
    ImGui::Dummy({std::max(size.x, ui::em(2)), std::max(size.y, ui::em(2))});
    draw(*ImGui::GetWindowDrawList(), reading, slice, ImGui::GetItemRectMin(), ImGui::GetItemRectMax());
    ui::mark("thumbnail");
}

}  // namespace tp::inspector
