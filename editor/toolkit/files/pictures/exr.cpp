#include <IexBaseExc.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "editor/toolkit/files/pictures/decoders.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

constexpr size_t kPixelBytes = 4 * sizeof(float);
constexpr size_t kNamesShown = 12;

/// Names the channels that give red, green and blue. A lone channel, such as luminance or depth, gives only the first.
std::vector<std::string> colour_channels(const std::filesystem::path& path, const Imf::ChannelList& channels) {
    std::vector<std::string> names;
    for (auto channel = channels.begin(); channel != channels.end(); ++channel) names.emplace_back(channel.name());
    const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
    if (has("R") && has("G")) return {"R", "G", "B"};
    if (names.size() > 1) std::erase(names, "A");
    if (names.size() == 1) return names;
    names.resize(std::min(names.size(), kNamesShown));
    std::ranges::transform(names, names.begin(), quote);
    fail(Fault::Unsupported, "{} has the channels {}; save one layer, as R, G and B or as a single channel",
         quote_path(path), fmt::join(names, ", "));
}

Array read_pixels(const std::filesystem::path& path) {
#if OPENEXR_VERSION_MAJOR * 100 + OPENEXR_VERSION_MINOR >= 303  // It would print each error before it throws.
    const auto ignore = [](exr_const_context_t, exr_result_t, const char*) {};
    Imf::InputFile file(to_utf8(path).c_str(), Imf::ContextInitializer().setErrorHandler(ignore));
#else
    Imf::InputFile file(to_utf8(path).c_str());
#endif
    const Imath::Box2i window = file.header().dataWindow();
    const int64_t width = int64_t{window.max.x} - window.min.x + 1;
    const int64_t height = int64_t{window.max.y} - window.min.y + 1;
    require_picture_size(path, width, height);
    const std::vector<std::string> colours = colour_channels(path, file.header().channels());

    std::vector<std::byte> bytes(width * height * kPixelBytes);
    Imf::FrameBuffer frame;
    const auto take = [&](const std::string& name, size_t channel, double if_absent) {
        frame.insert(name, Imf::Slice::Make(Imf::FLOAT, &bytes[channel * sizeof(float)], window, kPixelBytes,
                                            width * kPixelBytes, 1, 1, if_absent));
    };
    for (size_t channel = 0; channel < colours.size(); ++channel) take(colours[channel], channel, 0);
    // If alpha is the lone channel, it is the colour, and a channel that no file has makes the picture opaque.
    take(colours[0] == "A" ? "opaque" : "A", 3, 1);
    file.setFrameBuffer(frame);
    file.readPixels(window.min.y, window.max.y);
    for (size_t at = 0; colours.size() == 1 && at < bytes.size(); at += kPixelBytes) {
        for (const size_t channel : {1, 2})
            std::memcpy(&bytes[at + channel * sizeof(float)], &bytes[at], sizeof(float));
    }
    return {ElementType::Float32, {height, width, 4}, Bytes(std::move(bytes))};
}

}  // namespace

Array decode_exr(const std::filesystem::path& path) {
    // Opening a file makes tables as large as its header says, so the library needs the limits too.
    static std::once_flag limited;
    std::call_once(limited, [] {
        Imf::Header::setMaxImageSize(kLongestPictureSide, kLongestPictureSide);
        Imf::Header::setMaxTileSize(kLongestPictureSide, kLongestPictureSide);
    });
    try {
        return read_pixels(path);
    } catch (const Iex::BaseExc& error) {
        fail(Fault::File, "{}: the picture is cut short, damaged, or past the limit of {} pixels a side ({})",
             quote_path(path), kLongestPictureSide, printable(error.what()));
    }
}

}  // namespace tp::toolkit
