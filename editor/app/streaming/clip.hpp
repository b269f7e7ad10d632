#pragma once

#include <filesystem>

#include "editor/inspector/results/signal.hpp"
#include "runtime/model/model.hpp"

namespace tp::editor {

/// A stream has at most this many steps, which is over two hours of sound in steps of 32 ms.
constexpr int64_t kMostSteps = 1 << 18;

/// A sound or a folder of frames, of which an input takes one part in each run.
struct Clip {
    /// Lists a folder's pictures or, if it has none, its arrays. Numbers in names count, so 9.png precedes 10.png.
    static Clip of_folder(const std::filesystem::path& folder);
    /// Reads a whole sound for an input, however few samples that takes at once.
    static Clip of_sound(const std::filesystem::path& file, const Tensor& input, int rate);

    bool is_sound() const { return frames.empty(); }

    /// Returns the samples of one step, in `shape`. If a step is shorter than the shape, the samples before it come
    /// first. Silence lies before and after the sound.
    Array window(const Shape& shape, int64_t step, int64_t hop) const;

    std::filesystem::path path;
    std::vector<std::filesystem::path> frames;
    /// The sound with the input's type and rank, the axis that its time runs along, and the mix of its channels.
    Array sound;
    int axis = 0;
    int rate = 0;
    inspector::Curve mono;
};

}  // namespace tp::editor
