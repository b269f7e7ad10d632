#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "../probes/values.hpp"

// The inputs and outputs of one run, as the views need them.
namespace tp::inspector {

struct Port {
    std::string name;
    /// The real values. `data` may be null in an input, and in an output that is not at hand.
    Values values;
    tp_layout layout = TP_LAYOUT_DEFAULT;
    /// The names of its classes.
    std::span<const std::string> labels;

    bool has_values() const { return values.data != nullptr || values.count() == 0; }
};

/// A tensor seen as a batch of pictures.
struct Planes {
    /// Returns nothing unless the rank is 2 to 4. By default the channels come first, unless only the last axis is
    /// short enough for them.
    static std::optional<Planes> of(const Extents& shape, tp_layout layout);

    int64_t index(int64_t item, int64_t channel, int64_t x, int64_t y) const {
        return channels_last ? ((item * height + y) * width + x) * channels + channel
                             : ((item * channels + channel) * height + y) * width + x;
    }

    int64_t batch = 1;
    int64_t channels = 1;
    int64_t height = 0;
    int64_t width = 0;
    bool channels_last = false;
};

/// Like Planes::of(), for a result that lies on a picture. Its channels may be many, so by default they are where the
/// picture has them.
std::optional<Planes> planes_over(const Extents& shape, tp_layout layout, const Planes& picture);

struct Ports {
    /// Returns the output of that name, or null.
    const Port* output(std::string_view name) const;
    /// Returns the picture input of that name or, given "", the largest. Returns null if there is none.
    const Port* picture(std::string_view name = {}) const;

    std::vector<Port> inputs;
    std::vector<Port> outputs;
    /// The samples a second that the model's metadata states, or 0.
    int sample_rate = 0;
};

bool is_picture(const Port& input);

/// Whether a metadata entry with this key gives a sample rate.
bool is_rate_key(std::string_view key);

/// Returns a shape without its extents of 1.
Extents squeezed(Extents shape);

}  // namespace tp::inspector
