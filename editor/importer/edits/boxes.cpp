#include "editor/importer/edits/boxes.hpp"

namespace tp::importer {

TensorIndex box_corners(GraphWriter& w, TensorIndex centres, TensorIndex sizes) {
    const TensorIndex half = w.op("Mul", {sizes, w.number(0.5)});
    return w.concat({w.op("Sub", {centres, half}), w.op("Add", {centres, half})}, 1);
}

TensorIndex anchored_corners(GraphWriter& w, TensorIndex offsets, TensorIndex anchors,
                             const std::array<double, 4>& factors) {
    const TensorIndex scaled = w.op("Mul", {w.slice(offsets, 1, 0, 4), w.reals({4}, {factors.begin(), factors.end()})});
    const TensorIndex units = w.slice(anchors, 1, 2);
    const TensorIndex centres =
        w.op("Add", {w.op("Mul", {w.slice(scaled, 1, 0, 2), units}), w.slice(anchors, 1, 0, 2)});
    return box_corners(w, centres, w.op("Mul", {w.op("Exp", {w.slice(scaled, 1, 2)}), units}));
}

TensorIndex suppress_by_class(GraphWriter& w, TensorIndex corners, TensorIndex scores, const Suppression& suppression) {
    return w.op("NonMaxSuppression", {w.unsqueeze(corners, {0}), w.unsqueeze(scores, {0}), w.integer(suppression.most),
                                      w.number(suppression.overlap), w.number(suppression.score)});
}

TensorIndex suppress(GraphWriter& w, TensorIndex corners, TensorIndex scores, const Suppression& suppression) {
    return w.pick(suppress_by_class(w, corners, w.unsqueeze(scores, {0}), suppression), 1, 2);
}

}  // namespace tp::importer
