#include "editor/toolkit/files/sound_files.hpp"

#include <algorithm>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/text.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "plugin/sound/sound.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {

namespace fs = std::filesystem;

bool is_sound_file(const fs::path& path) {
    const std::string extension = importer::lower_case_extension(path);
    return extension == ".wav" || extension == ".flac" || extension == ".ogg";
}

int sample_rate_of(const Model& model) {
    const std::string* rate = model.metadata.find("sample_rate");
    return rate != nullptr ? importer::parse_number<int>(*rate, "the model's sample_rate") : 0;
}

std::vector<float> read_samples(const fs::path& path, int rate) {
    if (rate <= 0) {
        fail(Fault::MissingInput,
             "the model does not say how many samples a second it takes from {}; add --sample-rate", quote_path(path));
    }
    Sound sound = resampled(read_sound(to_utf8(path)), rate);
    if (sound.samples.empty()) fail(Fault::File, "{} has no samples", quote_path(path));
    return std::move(sound.samples);
}

Array read_sound_for(const fs::path& path, const Tensor& input, int rate) {
    const std::vector<Dimension> declared = input.shape.value_or(std::vector<Dimension>(2));
    const auto is_long = [](const Dimension& dimension) { return dimension.size > 1; };
    const auto longs = std::ranges::count_if(declared, is_long);
    const auto time = longs == 1 ? std::find_if(declared.rbegin(), declared.rend(), is_long)
                                 : std::find_if(declared.rbegin(), declared.rend(), std::mem_fn(&Dimension::is_free));
    if (!is_float(input.type) || longs > 1 || time == declared.rend() || (longs == 1 && declared.back().is_free())) {
        fail(Fault::Shape,
             "input {} is {}, which is not a row of samples; if it is a spectrogram, import with --head logmel",
             quote(input.name), declared_type(input));
    }
    const std::vector<float> samples = read_samples(path, rate);
    const int64_t length = time->is_free() ? std::ssize(samples) : time->size;
    if (std::ssize(samples) > length) {
        fail(Fault::Shape, "{} has {} samples at {} Hz, but input {} takes {}; cut the sound", quote_path(path),
             samples.size(), rate, quote(input.name), length);
    }
    Shape shape(declared.size(), 1);
    shape[declared.rend() - time - 1] = length;
    std::vector<double> values(samples.begin(), samples.end());
    values.resize(length);
    return Array::from_doubles(input.type, shape, values);
}

std::optional<Bytes> encode_sound(const Array& array, int rate) {
    if (!is_float(array.type) || std::ranges::count_if(array.shape, [](int64_t extent) { return extent != 1; }) != 1)
        return std::nullopt;
    const std::vector<double> values = array.reals();
    return Bytes(encode_wav({{values.begin(), values.end()}, rate}));
}

}  // namespace tp::toolkit
