// The `logmel` head: Whisper's spectrogram, from Radford and others, "Robust speech recognition via large-scale weak
// supervision" (2022).
#include <algorithm>
#include <cmath>
#include <numbers>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/fitting/ports.hpp"
#include "editor/importer/fitting/tail.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

/// Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and then has 27 mels for each factor of 6.4.
double mel_of(double hertz) {
    return hertz < 1000 ? hertz * 0.015 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
}

double hertz_of(double mel) {
    return mel < 15 ? mel / 0.015 : 1000 * std::pow(6.4, (mel - 15) / 27);
}

/// A row for each band, which is a triangle of unit area over the frequencies.
std::vector<double> mel_filters(int64_t bands, int64_t window, double rate) {
    const auto corner = [&](int64_t i) {
        return hertz_of(mel_of(rate / 2) * static_cast<double>(i) / static_cast<double>(bands + 1));
    };
    std::vector<double> weights;
    for (int64_t band = 0; band < bands; ++band) {
        const double low = corner(band);
        const double peak = corner(band + 1);
        const double high = corner(band + 2);
        for (int64_t bin = 0; bin <= window / 2; ++bin) {
            const double hertz = rate * static_cast<double>(bin) / static_cast<double>(window);
            const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
            weights.push_back(std::max(height, 0.0) * 2 / (high - low));
        }
    }
    return weights;
}

/// The input may leave its number of bands free, but a convolution that reads it has that many channels.
int64_t expected_bands(const Model& model, TensorIndex input) {
    if (const Dimension bands = model.tensors[input].shape.value()[1]; !bands.is_free()) return bands.size;
    for (const Operator& op : model.main().operators) {
        if (op.type != "Conv" || op.inputs.size() < 2 || op.inputs[0] != input) continue;
        if (const auto shape = fixed_shape(model.tensors[op.inputs[1]]); shape && shape->size() == 3)
            return (*shape)[1];
    }
    return 80;
}

}  // namespace

void write_log_mel_head(Tail& head) {
    GraphWriter& w = head.w;
    Model& model = w.model;
    if (model.main().inputs.empty()) fail(Fault::UnknownName, "the model has no input");
    const TensorIndex features = head.has("of") ? find_input(model, head.text("of")) : model.main().inputs[0];
    const Tensor declared = model.tensors[features];
    if (!declared.shape || declared.shape->size() != 3 || !is_float(declared.type))
        fail(Fault::Shape, "the input {} is not floats for a batch of bands and frames", quote(declared.name));
    const int64_t rate = head.integer("rate", 16000, 1000, 192000);
    const int64_t window = head.integer("window", 400, 2, 8192);
    const int64_t hop = head.integer("hop", 160, 1, 8192);
    const int64_t bands = head.integer("bands", expected_bands(model, features), 1, 1024);
    const Dimension length = declared.shape->back();
    const int64_t frames = head.integer("frames", length.is_free() ? 3000 : length.size, window / hop + 1, 1 << 17);

    const std::vector<std::string> earlier = port_names(model);
    const std::vector<Operator> operators = std::exchange(model.graphs[0].operators, {});
    const TensorIndex samples =
        w.add({"samples", TensorKind::Input, ElementType::Float32, fixed_dimensions({1, frames * hop})});
    std::ranges::replace(model.graphs[0].inputs, features, samples);
    const TensorIndex padded =
        w.op("Pad", {samples, w.integers({0, window / 2, 0, window / 2})}, {{"mode", std::string("reflect")}});
    const TensorIndex spectrum =
        w.op("STFT", {w.unsqueeze(padded, {2}), w.integer(hop), w.op("HannWindow", {w.integer(window)})});
    const TensorIndex power = w.reduce("ReduceSumSquare", w.slice(spectrum, 1, 0, frames), 3);
    const TensorIndex filters = w.reals({bands, window / 2 + 1}, mel_filters(bands, window, static_cast<double>(rate)));
    const TensorIndex energy = w.op("MatMul", {filters, w.transpose(power, {0, 2, 1})});
    const TensorIndex bels =
        w.op("Mul", {w.op("Log", {w.op("Max", {energy, w.number(1e-10)})}), w.number(std::numbers::log10e)});
    // Only the top 80 dB are kept, and those are scaled to about -1 to 1.
    const TensorIndex kept = w.op("Max", {bels, w.op("Sub", {w.op("ReduceMax", {bels}), w.number(8)})});
    const TensorIndex scaled = w.op("Div", {w.op("Add", {kept, w.number(4)}), w.number(4)});
    model.tensors[features].kind = TensorKind::Intermediate;
    w.append(
        {"", "Cast", "", GraphWriter::kOpset, {scaled}, {features}, {{"to", static_cast<int64_t>(declared.type)}}});
    for (const Operator& op : operators) w.append(op);
    forget_lost_ports(model, earlier);
    std::erase_if(model.metadata.entries, [](const MetadataEntry& entry) { return entry.key == "sample_rate"; });
    model.metadata.entries.push_back({"sample_rate", std::to_string(rate)});
}

}  // namespace tp::importer
