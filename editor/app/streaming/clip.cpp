#include "editor/app/streaming/clip.hpp"

#include <algorithm>
#include <cstring>

#include "editor/toolkit/files/data_files.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {
namespace {

namespace fs = std::filesystem;

/// Pads each run of digits to one length, so that names sort by their numbers.
std::string sorting_key(const std::string& name) {
    constexpr size_t kDigits = 20;
    std::string key;
    for (size_t at = 0; at < name.size();) {
        const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        if (digits > 0 && digits < kDigits) key.append(kDigits - digits, '0');
        key.append(name, at, std::max<size_t>(digits, 1));
        at += std::max<size_t>(digits, 1);
    }
    return key;
}

}  // namespace

Clip Clip::of_folder(const fs::path& folder) {
    std::vector<std::pair<std::string, fs::path>> pictures;
    std::vector<std::pair<std::string, fs::path>> arrays;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const fs::path& path = entry->path();
        const std::string name = to_utf8(path.filename());
        const bool is_picture = toolkit::is_picture_file(path);
        if (name.starts_with('.') || !(is_picture || toolkit::is_array_file(path))) continue;
        auto& kind = is_picture ? pictures : arrays;
        kind.emplace_back(sorting_key(name), path);
        if (std::ssize(kind) > kMostSteps)
            fail(Fault::Unsupported, "{} has more than {} frames; split it", quote_path(folder), kMostSteps);
    }
    if (error) fail(Fault::File, "cannot list {}: {}", quote_path(folder), error.message());
    auto& found = pictures.empty() ? arrays : pictures;
    if (found.empty())
        fail(Fault::File, "{} has no frames; give a folder of pictures or of arrays", quote_path(folder));
    std::ranges::sort(found);
    Clip clip{folder};
    for (auto& entry : found) clip.frames.push_back(std::move(entry.second));
    return clip;
}

Clip Clip::of_sound(const fs::path& file, const Tensor& input, int rate) {
    Tensor whole = input;
    const auto is_long = [](const Dimension& dimension) { return dimension.size > 2; };
    if (whole.shape && std::ranges::count_if(*whole.shape, is_long) == 1 && !whole.shape->back().is_free())
        *std::ranges::find_if(*whole.shape, is_long) = {};
    Clip clip{.path = file, .sound = toolkit::read_sound_for(file, whole, rate), .rate = rate};
    const Shape& shape = clip.sound.shape;
    clip.axis = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
    if (shape[clip.axis] <= 2) fail(Fault::File, "{} has next to no samples", quote_path(file));
    clip.mono = inspector::mixed(
        inspector::curves_of({static_cast<int32_t>(clip.sound.type), shape, clip.sound.bytes.data()}, 2));
    return clip;
}

Array Clip::window(const Shape& shape, int64_t step, int64_t hop) const {
    const int64_t size = shape[axis];
    const int64_t length = sound.shape[axis];
    const int64_t start = step * hop + std::min<int64_t>(hop - size, 0);
    const int64_t first = std::clamp<int64_t>(start, 0, length);
    const int64_t end = std::clamp<int64_t>(start + size, first, length);
    const int64_t sample_bytes = contiguous_strides(sound.shape)[axis] * element_size(sound.type);
    std::vector<std::byte> bytes(element_count(shape) * element_size(sound.type));
    for (int64_t row = 0; row * size * sample_bytes < std::ssize(bytes) && end > first; ++row) {
        std::memcpy(&bytes[(row * size + first - start) * sample_bytes],
                    sound.bytes.data() + (row * length + first) * sample_bytes, (end - first) * sample_bytes);
    }
    return {sound.type, shape, Bytes(std::move(bytes))};
}

}  // namespace tp::editor
