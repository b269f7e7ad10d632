#include "ports.hpp"

#include <algorithm>

namespace tp::inspector {

std::optional<Planes> Planes::of(const Extents& shape, tp_layout layout) {
    const size_t rank = shape.size();
    if (rank == 2) return Planes{1, 1, shape[0], shape[1]};
    if (rank != 3 && rank != 4) return std::nullopt;
    const int64_t batch = rank == 4 ? shape[0] : 1;
    const int64_t first = shape[rank - 3];
    const int64_t middle = shape[rank - 2];
    const int64_t last = shape[rank - 1];
    const bool channels_last = layout == TP_LAYOUT_DEFAULT ? first > 4 && last <= 4 : layout == TP_LAYOUT_NHWC;
    return channels_last ? Planes{batch, last, first, middle, true} : Planes{batch, first, middle, last};
}

std::optional<Planes> planes_over(const Extents& shape, tp_layout layout, const Planes& picture) {
    const bool has_many = shape.size() == 4 && shape[1] > 4 && shape[3] > 4;
    return Planes::of(shape,
                      layout == TP_LAYOUT_DEFAULT && has_many && picture.channels_last ? TP_LAYOUT_NHWC : layout);
}

bool is_picture(const Port& input) {
    const std::optional<Planes> planes = Planes::of(input.values.shape, input.layout);
    if (!planes || planes->batch < 1 || std::min(planes->width, planes->height) <= 4) return false;
    return planes->channels == 3 ||
           (input.values.shape.size() == 4 && (planes->channels == 1 || planes->channels == 4));
}

const Port* Ports::output(std::string_view name) const {
    const auto found = std::ranges::find(outputs, name, &Port::name);
    return found == outputs.end() ? nullptr : &*found;
}

const Port* Ports::picture(std::string_view name) const {
    const Port* largest = nullptr;
    for (const Port& input : inputs) {
        if (!is_picture(input) || (!name.empty() && input.name != name)) continue;
        if (largest == nullptr || input.values.count() > largest->values.count()) largest = &input;
    }
    return largest;
}

bool is_rate_key(std::string_view key) {
    return key == "sample_rate" || key.ends_with(": sample_rate");
}

Extents squeezed(Extents shape) {
    std::erase(shape, 1);
    return shape;
}

}  // namespace tp::inspector
