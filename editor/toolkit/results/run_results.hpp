#pragma once

#include "editor/inspector/results/overlay.hpp"
#include "runtime/model/model.hpp"

namespace tp::toolkit {

/// Describes an input or output for the views, with real values in place of quantised ones. The labels stay the
/// model's.
inspector::Port port_of(const Model& model, const Tensor& tensor, const Array& array);

/// What the outputs of one run mean, by the views that the model stores or else by guesses. The model must outlive
/// this.
class RunResults {
public:
    /// The arrays are in the graph's order.
    RunResults(const Model& model, const std::vector<Array>& inputs, const std::vector<Array>& outputs);

    /// Returns the output's view as text, as it would be stored.
    std::string view(size_t output) const { return inspector::view_text(views_[output]); }

    /// Describes an output in a few printable lines. If its stored view does not fit it, they say so.
    std::vector<std::string> summary(size_t output) const;

    /// Returns the name of the input that the output can be drawn on, or nothing if it has no overlay.
    std::optional<std::string> picture_input(size_t output) const;

    /// Returns a PNG file of an output that has an overlay, drawn on the input as the model saw it.
    Bytes overlay_png(size_t output) const;
    /// The same, drawn on the picture that the input was made from. `picture` is from read_picture_file(), and
    /// `mapping` from tp_instance_get_mapping.
    Bytes overlay_png(size_t output, const Array& picture, const std::array<float, 6>& mapping) const;

private:
    inspector::Result result(size_t output, int64_t item = 0) const;
    Bytes encode(size_t output, inspector::Backdrop backdrop) const;

    const Model& model_;
    inspector::Ports ports_;
    std::vector<inspector::View> views_;
    /// For each output, why its stored view was set aside, or "".
    std::vector<std::string> problems_;
};

}  // namespace tp::toolkit
