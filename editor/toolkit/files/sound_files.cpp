#include "editor/toolkit/files/sound_files.hpp"

#include <algorithm>
#include <cmath>

#include "editor/importer/arrays/input_values.hpp"
#include "editor/importer/text.hpp"
#include "editor/inspector/results/ports.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "plugin/sound/sound.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

namespace fs = std::filesystem;

/// The axes of an input that hold a sound.
struct SoundAxes {
    size_t time = 0;
    std::optional<size_t> stereo;
};

std::optional<SoundAxes> sound_axes(const std::vector<Dimension>& shape) {
    const size_t rank = shape.size();
    if (rank == 2 || (rank == 3 && shape[0].size <= 1)) {
        const auto is_time = [&](size_t axis) { return shape[axis].is_free() || shape[axis].size > 2; };
        if (shape[rank - 2].size == 2 && is_time(rank - 1)) return SoundAxes{rank - 1, rank - 2};
        if (shape[rank - 1].size == 2 && is_time(rank - 2)) return SoundAxes{rank - 2, rank - 1};
    }
    const auto is_long = [](const Dimension& dimension) { return dimension.size > 1; };
    const auto longs = std::ranges::count_if(shape, is_long);
    const auto time = longs == 1 ? std::find_if(shape.rbegin(), shape.rend(), is_long)
                                 : std::find_if(shape.rbegin(), shape.rend(), std::mem_fn(&Dimension::is_free));
    if (longs > 1 || time == shape.rend() || (longs == 1 && shape.back().is_free())) return std::nullopt;
    return SoundAxes{static_cast<size_t>(shape.rend() - time - 1)};
}

SoundFacts facts_of(const fs::path& path) {
    regular_file_size(path);
    return sound_facts(to_utf8(path));
}

void require_rate(const fs::path& path, int rate) {
    if (rate > 0) return;
    fail(Fault::MissingInput, "the model does not say how many samples a second it takes from {}; add --sample-rate",
         quote_path(path));
}

std::vector<float> read_channel(const fs::path& path, int rate, int channel) {
    Sound sound = resampled(read_sound(to_utf8(path), channel), rate);
    if (sound.samples.empty()) fail(Fault::File, "{} has no samples", quote_path(path));
    return std::move(sound.samples);
}

}  // namespace

bool is_sound_file(const fs::path& path) {
    return std::ranges::count(kSoundExtensions, importer::lower_case_extension(path)) > 0;
}

bool names_sample_rate(std::string_view input) {
    return input == "sr" || input == "sample_rate" || input == "sampling_rate";
}

int sample_rate_of(const Model& model) {
    for (const auto& [key, value] : model.metadata.entries) {
        if (inspector::is_rate_key(key)) return importer::parse_number<int>(value, "the model's sample_rate");
    }
    for (const std::string_view constant : model.settings.fitting.constants) {
        const size_t equals = constant.rfind('=');
        const std::string_view value = constant.substr(equals + 1);
        if (names_sample_rate(constant.substr(0, equals)) && importer::count_numbers(value) == 1)
            return static_cast<int>(
                importer::parse_literal(value, {"sr", TensorKind::Input, ElementType::Int32}).integer(0));
    }
    return 0;
}

int sample_rate_of(const fs::path& path) {
    return facts_of(path).rate;
}

std::vector<float> read_samples(const fs::path& path, int rate) {
    require_rate(path, rate);
    regular_file_size(path);
    return read_channel(path, rate, kAllChannels);
}

Array read_sound_for(const fs::path& path, const Tensor& input, int rate) {
    const std::vector<Dimension> declared = input.shape.value_or(std::vector<Dimension>(2));
    const std::optional<SoundAxes> axes = sound_axes(declared);
    if (!is_float(input.type) || !axes) {
        fail(Fault::Shape,
             "input {} is {}, which is not a row of samples; if it is a spectrogram, import with --head logmel",
             quote(input.name), declared_type(input));
    }
    require_rate(path, rate);
    const Dimension& time = declared[axes->time];
    const auto require_length = [&](int64_t count) {
        const int64_t most = time.is_free() ? kMaxElements / 2 : time.size;
        if (count <= most) return;
        fail(Fault::Shape, "{} has {} samples at {} Hz, but input {} takes {}; cut the sound", quote_path(path), count,
             rate, quote(input.name), most);
    };
    // Resampling is slow, so a length that the file states is checked first.
    const SoundFacts facts = facts_of(path);
    require_length(std::llround(static_cast<double>(facts.length) * rate / facts.rate));
    if (axes->stereo && facts.channels > 2) {
        fail(Fault::Shape, "{} has {} channels, but input {} takes two; mix it down to stereo", quote_path(path),
             facts.channels, quote(input.name));
    }
    std::vector<std::vector<float>> channels{read_channel(path, rate, axes->stereo ? 0 : kAllChannels)};
    if (axes->stereo) channels.push_back(read_channel(path, rate, facts.channels - 1));
    require_length(std::ssize(channels[0]));

    Shape shape(declared.size(), 1);
    shape[axes->time] = time.is_free() ? std::ssize(channels[0]) : time.size;
    if (axes->stereo) shape[*axes->stereo] = 2;
    const Shape strides = contiguous_strides(shape);
    std::vector<double> values(element_count(shape));
    for (size_t channel = 0; channel < channels.size(); ++channel) {
        for (size_t i = 0; i < std::min(channels[channel].size(), channels[0].size()); ++i)
            values[channel * strides[axes->stereo.value_or(0)] + i * strides[axes->time]] = channels[channel][i];
    }
    return Array::from_doubles(input.type, shape, values);
}

std::optional<Bytes> encode_sound(const Array& array, int rate) {
    if (!is_float(array.type) || std::ranges::count_if(array.shape, [](int64_t extent) { return extent != 1; }) != 1)
        return std::nullopt;
    const std::vector<double> values = array.reals();
    return Bytes(encode_wav({{values.begin(), values.end()}, rate}));
}

}  // namespace tp::toolkit
