#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <climits>

#include "editor/toolkit/files/pictures/decoders.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

/// The size and the flags lie within this much of the start.
constexpr uint64_t kHeaderBytes = 64;
/// Multiplying by this widens 8 bits to 16.
constexpr uint16_t kWiden = 257;

Orientation webp_orientation(const WebPData& data) {
    const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> chunks(WebPDemux(&data), WebPDemuxDelete);
    WebPChunkIterator found;
    if (!chunks || WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &found) == 0) return {};
    const std::string_view block(reinterpret_cast<const char*>(found.chunk.bytes), found.chunk.size);
    WebPDemuxReleaseChunkIterator(&found);
    return exif_orientation(block);
}

}  // namespace

Array decode_webp(const std::filesystem::path& path) {
    std::vector<uint8_t> start(std::min(regular_file_size(path), kHeaderBytes));
    read_file_range(path, 0, std::as_writable_bytes(std::span(start)));
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(start.data(), start.size(), &features) != VP8_STATUS_OK) refuse_undecoded(path, "bad header");
    if (features.has_animation != 0)
        fail(Fault::Unsupported, "{} is an animation; save its frames as pictures of their own", quote_path(path));
    require_picture_size(path, features.width, features.height);

    const Bytes file = read_file(path, INT_MAX);
    const WebPData data{reinterpret_cast<const uint8_t*>(file.data()), file.size()};
    std::vector<uint8_t> narrow(int64_t{4} * features.width * features.height);
    if (WebPDecodeRGBAInto(data.bytes, data.size, narrow.data(), narrow.size(), 4 * features.width) == nullptr)
        refuse_undecoded(path, "bad pixels");
    std::vector<uint16_t> wide(narrow.size());
    std::ranges::transform(narrow, wide.begin(), [](uint8_t value) { return static_cast<uint16_t>(value * kWiden); });
    return upright(wide.data(), ElementType::Uint16, features.width, features.height, webp_orientation(data));
}

}  // namespace tp::toolkit
