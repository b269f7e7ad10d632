#include "editor/toolkit/results/run_results.hpp"

#include <algorithm>
#include <charconv>

#include "editor/inspector/results/guess.hpp"
#include "editor/toolkit/files/data_files.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/results/choices.hpp"
#include "editor/toolkit/results/painting.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::toolkit {
namespace {

using inspector::View;

/// A summary describes this many pictures of a batch, or rows of classes.
constexpr int64_t kMostItems = 4;

}  // namespace

inspector::Port port_of(const Model& model, const Tensor& tensor, const Array& array) {
    auto held = std::make_shared<Array>(array);
    if (tensor.quantisation.kind != Quantisation::Kind::None && array.type == unpacked_type(tensor.type)) {
        std::vector<std::byte> reals(array.count() * sizeof(float));
        dequantise(tensor, array.shape, array.bytes.span(), reals);
        *held = {ElementType::Float32, array.shape, Bytes(std::move(reals))};
    }
    const ImageConvention* convention = stored_convention(model, tensor.name);
    const bool has_layout = convention != nullptr && convention->layout != TensorLayout::Unspecified;
    const Labels* labels = model.metadata.labels_of(tensor.name);
    return {tensor.name,
            {static_cast<int32_t>(held->type), held->shape, held->bytes.data(), held},
            static_cast<tp_layout>(has_layout ? convention->layout : tensor.layout),
            labels != nullptr ? std::span(labels->names) : std::span<const std::string>()};
}

RunResults::RunResults(const Model& model, const std::vector<Array>& inputs, const std::vector<Array>& outputs)
    : model_(model), problems_(outputs.size()) {
    for (size_t i = 0; i < inputs.size(); ++i)
        ports_.inputs.push_back(port_of(model, model.tensors[model.main().inputs[i]], inputs[i]));
    for (size_t i = 0; i < outputs.size(); ++i)
        ports_.outputs.push_back(port_of(model, model.tensors[model.main().outputs[i]], outputs[i]));
    for (const auto& [key, value] : model.metadata.entries) {
        if (inspector::is_rate_key(key)) std::from_chars(value.data(), value.data() + value.size(), ports_.sample_rate);
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        const inspector::Port& port = ports_.outputs[i];
        const bool is_state = std::ranges::count(model.settings.state_pairs, port.name, &StatePair::output) > 0;
        views_.push_back(is_state ? View() : inspector::guess_view(port, ports_).view);
        std::optional<View> stored;
        try {
            stored = stored_view(model, port.name);
        } catch (const Error& error) {
            problems_[i] = error.what();
        }
        try {
            if (stored) views_[i] = *stored;
            result(i);
        } catch (const std::invalid_argument& error) {
            if (stored) problems_[i] = fmt::format("its view {} does not fit: {}", quote(view(i)), error.what());
            views_[i] = {};
        }
    }
}

inspector::Result RunResults::result(size_t output, int64_t item) const {
    return inspector::decode(views_[output], ports_.outputs[output], ports_, item);
}

std::vector<std::string> RunResults::summary(size_t output) const {
    std::vector<std::string> lines;
    if (!problems_[output].empty()) lines.push_back(printable(problems_[output]));
    int64_t items = 1;
    for (int64_t item = 0; item < std::min(items, kMostItems); ++item) {
        const inspector::Result each = result(output, item);
        items = each.items;
        const size_t first = lines.size();
        for (const std::string& line : inspector::summarise(each)) lines.push_back(printable(line));
        if (items > 1) lines[first].insert(0, fmt::format("row {}: ", item));
    }
    if (items > kMostItems) lines.push_back(fmt::format("and {} more rows", items - kMostItems));
    return lines;
}

std::optional<std::string> RunResults::picture_input(size_t output) const {
    const View& view = views_[output];
    const inspector::Port* input = ports_.picture(view.over);
    if (input == nullptr || !(view.lies_on_picture() || view.kind == View::Kind::Classes)) return std::nullopt;
    return input->name;
}

Bytes RunResults::encode(size_t output, inspector::Backdrop backdrop) const {
    const inspector::Pixels pixels = paint(result(output), std::move(backdrop));
    return encode_png(pixels.colours.data(), pixels.width, pixels.height, 4);
}

Bytes RunResults::overlay_png(size_t output) const {
    const inspector::Port& input = *ports_.picture(picture_input(output).value());
    tp_convention convention = TP_INIT(tp_convention);
    if (const ImageConvention* stored = stored_convention(model_, input.name)) {
        convention.flags = stored->bgr ? TP_IMAGE_BGR : 0;
        convention.scale = stored->scale;
        std::ranges::copy(stored->mean, convention.mean);
        std::ranges::copy(stored->deviation, convention.deviation);
    }
    return encode(output, inspector::backdrop_of(input, convention));
}

Bytes RunResults::overlay_png(size_t output, const Array& picture, const std::array<float, 6>& mapping) const {
    return encode(output, {pixels_of(picture), mapping});
}

}  // namespace tp::toolkit
