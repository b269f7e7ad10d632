// TFLite's suppression of boxes. Its results have a fixed size, with zeros after the last box, and a count.
#include <flatbuffers/flexbuffers.h>

#include <cmath>

#include "editor/importer/edits/boxes.hpp"
#include "editor/importer/tflite/subgraph.hpp"

namespace tp::importer::tflite {
namespace {

using enum ElementType;

/// Cuts a list, or fills it with `value`, to `rows` entries.
TensorIndex filled_to(GraphWriter& w, TensorIndex list, int64_t rows, TensorIndex value) {
    return w.slice(w.concat({list, w.op("Expand", {value, w.integers({rows})})}, 0), 0, 0, rows);
}

/// Takes the rows of a table that `picks` numbers. Where it has -1, the result has zeros.
TensorIndex rows_or_zeros(GraphWriter& w, TensorIndex table, TensorIndex picks) {
    const TensorIndex is_blank = w.unsqueeze(w.op("Less", {picks, w.integer(0)}), {1});
    return w.op("Where", {is_blank, w.number(0), w.op("Gather", {table, picks})});
}

TensorIndex count_of(GraphWriter& w, TensorIndex picks, ElementType type) {
    return w.op("ReduceSum", {w.cast(w.op("GreaterOrEqual", {picks, w.integer(0)}), type)});
}

class DetectionOptions {
public:
    explicit DetectionOptions(const Bytes& given)
        : bytes_(reinterpret_cast<const uint8_t*>(given.data()),
                 reinterpret_cast<const uint8_t*>(given.data()) + given.size()) {
        constexpr size_t kMostBytes = 4096;
        std::vector<uint8_t> visited;
        if (bytes_.size() < 3 || bytes_.size() > kMostBytes ||
            !flexbuffers::VerifyBuffer(bytes_.data(), bytes_.size(), &visited))
            reject("its options are damaged");
    }

    double real(const char* key, std::optional<double> fallback = std::nullopt) const {
        const flexbuffers::Map map = flexbuffers::GetRoot(bytes_).AsMap();
        // The verifier does not check that a map has as many keys as values, or that they are in order.
        for (size_t i = 0; i < std::min(map.size(), map.Keys().size()); ++i) {
            const flexbuffers::Reference value = map.Values()[i];
            if (std::string_view(map.Keys()[i].AsKey()) == key && (value.IsNumeric() || value.IsBool()))
                return value.AsDouble();
        }
        if (!fallback) reject("it lacks the option '{}'", key);
        return *fallback;
    }

    int64_t count(const char* key, std::optional<double> fallback = std::nullopt) const {
        constexpr double kMost = 1 << 20;
        const double value = real(key, fallback);
        if (!(value >= 1 && value <= kMost)) reject("its option '{}' is {}", key, value);
        return static_cast<int64_t>(value);
    }

private:
    std::vector<uint8_t> bytes_;
};

/// Decodes and suppresses SSD's boxes. The fast way suppresses by each box's best score, and the regular way within
/// each class. The scores may start with columns for the background.
void detection_post_process(Node& n) {
    GraphWriter& w = n.w;
    const DetectionOptions options(n.conversion.file.custom_options(n.op));
    const int64_t most = options.count("max_detections");
    const int64_t classes = options.count("num_classes");
    if (options.count("max_classes_per_detection") != 1) Node::refuse("several classes for each detection");
    const TensorIndex offsets = w.squeeze(n.plain(0), {0});
    const TensorIndex corners = anchored_corners(w, offsets, n.plain(2),
                                                 {1 / options.real("y_scale"), 1 / options.real("x_scale"),
                                                  1 / options.real("h_scale"), 1 / options.real("w_scale")});
    const TensorIndex scores = w.slice(w.squeeze(n.plain(1), {0}), 1, -classes);
    // A box that scores exactly the threshold is kept. A GPU may take a denormal number for 0.
    const auto threshold = static_cast<float>(options.real("nms_score_threshold"));
    Suppression suppression{threshold == 0 ? -std::numeric_limits<float>::min() : std::nextafter(threshold, -INFINITY),
                            static_cast<float>(options.real("nms_iou_threshold")), most};
    TensorIndex boxes = 0;
    TensorIndex labels = 0;
    TensorIndex best = 0;
    if (options.real("use_regular_nms", 0) != 0) {
        suppression.most = std::min(options.count("detections_per_class", 100), most);
        const TensorIndex by_class = w.transpose(scores, {1, 0});
        const TensorIndex pairs = w.slice(suppress_by_class(w, corners, by_class, suppression), 1, 1);
        const int64_t room = std::max(classes * suppression.most, most);
        const TensorIndex found = w.op("GatherND", {by_class, pairs});
        const Tensors top =
            w.op_with_outputs(2, "TopK", {filled_to(w, found, room, w.number(-INFINITY)), w.integers({most})});
        const auto column = [&](int64_t which, int64_t blank) {
            const TensorIndex values = w.pick(pairs, 1, which);
            return w.op("Gather", {filled_to(w, values, room, w.integer(blank)), top[1]});
        };
        boxes = column(1, -1);
        labels = w.cast(column(0, 0), Float32);
        best = w.op("Where", {w.op("Less", {boxes, w.integer(0)}), w.number(0), top[0]});
    } else {
        const TensorIndex highest = w.reduce("ReduceMax", scores, 1);
        const TensorIndex picks = suppress(w, corners, highest, suppression);
        boxes = filled_to(w, picks, most, w.integer(-1));
        labels = rows_or_zeros(w, w.cast(w.op("ArgMax", {scores}, {{"axis", int64_t{1}}}), Float32), boxes);
        best = rows_or_zeros(w, w.unsqueeze(highest, {1}), boxes);
    }
    n.give(w.unsqueeze(rows_or_zeros(w, corners, boxes), {0}), 0);
    n.give(w.reshape(labels, {1, most}), 1);
    n.give(w.reshape(best, {1, most}), 2);
    n.give(count_of(w, boxes, Float32), 3);
}

void non_max_suppression(Node& n, bool gives_scores) {
    GraphWriter& w = n.w;
    if (gives_scores && n.real(5) != 0) Node::refuse("soft suppression");
    const Suppression suppression{static_cast<float>(n.real(4)), static_cast<float>(n.real(3)), n.integer(2)};
    const Tensors inputs{n.plain(0), n.plain(1)};
    const TensorIndex found = suppress(w, inputs[0], inputs[1], suppression);
    const TensorIndex picks = filled_to(w, found, suppression.most, w.integer(-1));
    n.give(w.cast(w.op("Max", {picks, w.integer(0)}), Int32));
    if (gives_scores) n.give(w.squeeze(rows_or_zeros(w, w.unsqueeze(inputs[1], {1}), picks), {1}), 1);
    n.give(w.reshape(count_of(w, picks, Int32), {}), gives_scores ? 2 : 1);
}

constexpr Converter kConverters[] = {
    {"TFLite_Detection_PostProcess", detection_post_process},
    {"NON_MAX_SUPPRESSION_V4", [](Node& n) { non_max_suppression(n, false); }},
    {"NON_MAX_SUPPRESSION_V5", [](Node& n) { non_max_suppression(n, true); }},
};

}  // namespace

std::span<const Converter> detection_converters() {
    return kConverters;
}

}  // namespace tp::importer::tflite
