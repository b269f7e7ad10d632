#include "signal.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <stdexcept>

#include "ports.hpp"

namespace tp::inspector {
namespace {

constexpr size_t kWindow = 512;
constexpr size_t kMostFrames = 4096;
constexpr float kRangeDb = 80;

using Spectrum = std::array<std::complex<float>, kWindow>;

/// The Cooley-Tukey transform of every `step`th sample. Games compile this folder, so it can use no library for that.
void transform(const float* samples, size_t step, std::complex<float>* bins) {
    static const Spectrum kTurns = [] {
        Spectrum turns;
        for (size_t i = 0; i < kWindow; ++i)
            turns[i] = std::polar(1.0F, -2 * std::numbers::pi_v<float> * static_cast<float>(i) / kWindow);
        return turns;
    }();
    const size_t half = kWindow / step / 2;
    if (half == 0) {
        *bins = *samples;
        return;
    }
    transform(samples, 2 * step, bins);
    transform(samples + step, 2 * step, bins + half);
    for (size_t i = 0; i < half; ++i) {
        const std::complex<float> odd = bins[half + i] * kTurns[i * step];
        bins[half + i] = bins[i] - odd;
        bins[i] += odd;
    }
}

float decibels(std::complex<float> bin) {
    return 10 * std::log10(std::norm(bin) + 1e-12F);
}

void keep_loudest(Curve& levels) {
    float loudest = -INFINITY;
    for (const float level : levels) loudest = std::max(loudest, level);
    for (float& level : levels) level = std::max(level, loudest - kRangeDb);
}

Values plane_of(Curve levels, int64_t bands) {
    const auto held = std::make_shared<Curve>(std::move(levels));
    return {TP_FLOAT32, {bands, std::ssize(*held) / bands}, held->data(), held};
}

}  // namespace

std::vector<Curve> curves_of(const Values& values, int64_t most) {
    const Extents shape = squeezed(values.shape);
    const bool has_several = shape.size() == 2 && std::min(shape[0], shape[1]) <= most && values.count() > 0;
    const int64_t count = has_several ? std::min(shape[0], shape[1]) : 1;
    const int64_t length = values.count() / count;
    const bool interleaved = has_several && shape[1] < shape[0];
    std::vector<Curve> curves(count, Curve(length));
    for (int64_t curve = 0; curve < count; ++curve) {
        for (int64_t i = 0; i < length; ++i)
            curves[curve][i] = static_cast<float>(values.at(interleaved ? i * count + curve : curve * length + i));
    }
    return curves;
}

Curve mixed(const std::vector<Curve>& channels) {
    Curve mean(channels.front().size());
    for (const Curve& channel : channels) {
        for (size_t i = 0; i < mean.size(); ++i) mean[i] += channel[i] / static_cast<float>(channels.size());
    }
    return mean;
}

Values spectrogram_of(const Curve& samples) {
    constexpr size_t kBands = kWindow / 2 + 1;
    const size_t frames = std::clamp<size_t>(samples.size() / (kWindow / 4), 1, kMostFrames);
    std::array<float, kWindow> hann{};
    for (size_t i = 0; i < kWindow; ++i)
        hann[i] = 0.5F - 0.5F * std::cos(2 * std::numbers::pi_v<float> * static_cast<float>(i) / kWindow);
    Curve levels(kBands * frames);
    for (size_t frame = 0; frame < frames; ++frame) {
        const auto centre = static_cast<int64_t>((2 * frame + 1) * uint64_t{samples.size()} / (2 * frames));
        std::array<float, kWindow> window{};
        for (size_t i = 0; i < kWindow; ++i) {
            const int64_t at = centre + static_cast<int64_t>(i) - static_cast<int64_t>(kWindow / 2);
            if (at >= 0 && at < std::ssize(samples)) window[i] = samples[at] * hann[i];
        }
        Spectrum bins;
        transform(window.data(), 1, bins.data());
        for (size_t band = 0; band < kBands; ++band)
            levels[(kBands - 1 - band) * frames + frame] = decibels(bins[band]);
    }
    keep_loudest(levels);
    return plane_of(std::move(levels), kBands);
}

Values arranged_spectrogram(const Values& values, bool transposed) {
    Extents shape = squeezed(values.shape);
    const bool is_complex = shape.size() >= 2 && shape.back() == 2;
    if (is_complex) shape.pop_back();
    if (shape.empty() || shape.size() > 2 || values.count() == 0)
        throw std::invalid_argument(shape_text(values.shape) + " is not bands by frames; give it such a shape");
    shape.resize(2, 1);
    const int64_t bands = shape[transposed ? 1 : 0];
    const int64_t frames = shape[transposed ? 0 : 1];
    const auto at = [&](int64_t index) { return static_cast<float>(values.at(index)); };
    Curve levels;
    for (int64_t band = bands - 1; band >= 0; --band) {
        for (int64_t frame = 0; frame < frames; ++frame) {
            const int64_t cell = transposed ? frame * bands + band : band * frames + frame;
            levels.push_back(is_complex ? decibels({at(2 * cell), at(2 * cell + 1)}) : at(cell));
        }
    }
    if (is_complex) keep_loudest(levels);
    return plane_of(std::move(levels), bands);
}

}  // namespace tp::inspector
