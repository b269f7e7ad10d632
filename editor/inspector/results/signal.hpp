#pragma once

#include "../probes/values.hpp"

// Tensors as curves and as sounds.
namespace tp::inspector {

using Curve = std::vector<float>;

/// Cuts a tensor into curves. If it has two axes that are longer than 1, and the shorter has at most `most` entries,
/// each of those is a curve. Otherwise all its elements are one.
std::vector<Curve> curves_of(const Values& values, int64_t most);

/// Returns the mean of curves of one length.
Curve mixed(const std::vector<Curve>& channels);

/// Returns the levels of a sound in decibels, as [bands, frames] with the highest band first. It keeps the top 80 dB.
Values spectrogram_of(const Curve& samples);

/// Arranges a tensor that already is a spectrogram in the same way. A last axis of 2 holds complex numbers, which
/// become decibels. Throws std::invalid_argument if it has more axes than that.
Values arranged_spectrogram(const Values& values, bool transposed);

}  // namespace tp::inspector
