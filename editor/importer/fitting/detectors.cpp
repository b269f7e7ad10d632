// The tails that decode a detector's boxes and suppress those that overlap. They take a batch of one picture, and give
// boxes as left, top, right and bottom, in the pixels of the model's input. The tail that makes crops of those boxes is
// here too.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/edits/boxes.hpp"
#include "editor/importer/fitting/ports.hpp"
#include "editor/importer/fitting/tail.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {
namespace {

using enum ElementType;
using Reals = std::vector<double>;

struct Candidates {
    TensorIndex corners = 0;
    /// [boxes, classes].
    TensorIndex scores = 0;
    /// Anything else that each box has, with its name.
    std::optional<std::pair<const char*, TensorIndex>> more;
};

/// Each box keeps only its best class.
void write_suppression(Tail& tail, const Candidates& candidates, double score, double overlap) {
    // Boxes of different classes are moved this many pixels apart, so that one list serves all classes.
    constexpr double kApart = 8192;
    GraphWriter& w = tail.w;
    const Suppression suppression{static_cast<float>(tail.real("score", score)),
                                  static_cast<float>(tail.real("overlap", overlap)), tail.integer("most", 100, 1)};
    if (!(suppression.overlap >= 0 && suppression.overlap <= 1))
        fail(Fault::InvalidArgument, "'overlap' must be from 0 to 1");
    const TensorIndex best = w.reduce("ReduceMax", candidates.scores, 1);
    const TensorIndex classes = w.op("ArgMax", {candidates.scores}, {{"axis", int64_t{1}}});
    const TensorIndex apart =
        tail.has("agnostic")
            ? candidates.corners
            : w.op("Add", {candidates.corners, w.op("Mul", {w.cast(classes, Float32), w.number(kApart)})});
    const TensorIndex picks = suppress(w, apart, best, suppression);
    tail.add_result("boxes", w.op("Gather", {candidates.corners, picks}));
    tail.add_result("scores", w.op("Gather", {best, picks}));
    tail.add_result("classes", w.op("Gather", {w.squeeze(classes, {1}), picks}), true);
    if (candidates.more) tail.add_result(candidates.more->first, w.op("Gather", {candidates.more->second, picks}));
}

/// The shape of a tensor that is [1, rows, columns], without the 1.
Shape table_shape(const Tail& tail, TensorIndex tensor) {
    const Shape shape = tail.shape_of(tensor);
    if (shape.size() != 3 || shape[0] != 1)
        fail(Fault::Shape,
             "{} has the shape {}, but must be one picture's table of boxes, as 1x896x16 is; name another tensor",
             quote(tail.w.model.tensors[tensor].name), to_string(shape));
    return {shape[1], shape[2]};
}

TensorIndex table(GraphWriter& w, TensorIndex tensor) {
    return w.cast(w.squeeze(tensor, {0}), Float32);
}

/// The width and height of the model's picture.
Reals picture_size(const Model& model) {
    for (const TensorIndex index : model.main().inputs) {
        const Tensor& input = model.tensors[index];
        if (!input.shape || input.shape->size() != 4) continue;
        const std::vector<Dimension>& shape = *input.shape;
        const size_t height = !shape[3].is_free() && shape[3].size <= 4 ? 1 : 2;
        if (shape[height].size > 0 && shape[height + 1].size > 0)
            return {static_cast<double>(shape[height + 1].size), static_cast<double>(shape[height].size)};
    }
    fail(Fault::Shape, "it needs a picture of a fixed size; give the input's shape with --shape");
}

/// Lays a grid over the picture for each stride, and calls `visit` for each cell, with its column and row, the grid's
/// size and the stride. Neighbouring layers of one stride share a grid, and each of its cells is then visited for each.
/// Returns false, and visits nothing, unless the grids have `cells` cells in all.
template <typename Visit>
bool each_cell(const Reals& size, const Reals& strides, int64_t cells, Visit visit) {
    double total = 0;
    for (const double stride : strides)
        total += stride >= 1 ? std::ceil(size[0] / stride) * std::ceil(size[1] / stride) : std::nan("");
    if (total != static_cast<double>(cells)) return false;
    for (auto first = strides.begin(); first != strides.end();) {
        const double stride = *first;
        const auto end = std::find_if(first, strides.end(), [&](double other) { return other != stride; });
        const Reals grid{std::ceil(size[0] / stride), std::ceil(size[1] / stride)};
        const auto columns = static_cast<int64_t>(grid[0]);
        for (int64_t i = 0; i < columns * static_cast<int64_t>(grid[1]) * (end - first); ++i) {
            const int64_t cell = i / (end - first);
            const int64_t row = cell / columns;
            visit(static_cast<double>(cell % columns), static_cast<double>(row), grid, stride);
        }
        first = end;
    }
    return true;
}

/// Returns the centres of MediaPipe's anchors, in pixels. Without the option `strides`, it takes those of MediaPipe's
/// detectors that give the right number.
Reals grid_anchors(const Tail& tail, int64_t count) {
    const Reals size = picture_size(tail.w.model);
    const std::vector<Reals> usual{{8, 16, 16, 16}, {16, 32, 32, 32}, {8, 16, 32, 32, 32}, {4}};
    for (const Reals& strides : tail.has("strides") ? std::vector<Reals>{tail.reals("strides", {})} : usual) {
        for (const int64_t per_cell : {1, 2}) {
            Reals centres;
            const auto add = [&](double x, double y, const Reals& grid, double) {
                for (int64_t i = 0; i < per_cell; ++i)
                    centres.insert(centres.end(), {(x + 0.5) / grid[0] * size[0], (y + 0.5) / grid[1] * size[1]});
            };
            if (count % per_cell == 0 && each_cell(size, strides, count / per_cell, add)) return centres;
        }
    }
    fail(Fault::Shape,
         "no grid of {} strides has its {} anchors; give them as strides=8:16:16:16, or as anchors=FILE.npy",
         tail.has("strides") ? "those" : "the usual", count);
}

/// The tables of an SSD, each of which has a row for each anchor of one or more layers.
struct SsdTables {
    Tensors offsets;
    Tensors scores;
};

/// Sorts the outputs into offsets and scores by their numbers of columns.
std::optional<SsdTables> guess_ssd_outputs(const Tail& tail) {
    const Tensors results = results_of(tail.w.model);
    if (results.size() < 2) return std::nullopt;
    std::map<int64_t, Tensors> by_columns;
    for (const TensorIndex result : results) by_columns[table_shape(tail, result)[1]].push_back(result);
    if (by_columns.size() != 2) return std::nullopt;
    const auto& [few, narrow] = *by_columns.begin();
    const auto& [many, wide] = *by_columns.rbegin();
    if (narrow.size() != wide.size()) return std::nullopt;
    if (few == 4) return SsdTables{narrow, wide};
    if (few < 4) return SsdTables{wide, narrow};
    return std::nullopt;
}

/// Joins the tables that the tail reads for an option: the one that the option names, or else those that were guessed.
std::pair<TensorIndex, Shape> joined_tables(Tail& tail, const std::string& option, const Tensors& guessed) {
    Tensors tables;
    Shape shape{0, 0};
    for (const TensorIndex guess : tail.has(option) ? Tensors{0} : guessed) {
        const TensorIndex source = tail.source(option, guess);
        const Shape own = table_shape(tail, source);
        shape = {shape[0] + own[0], own[1]};
        tables.push_back(table(tail.w, source));
    }
    return {tables.size() == 1 ? tables[0] : tail.w.concat(tables, 0), shape};
}

/// Turns rows of x and y by a quarter of a turn, from the right to the bottom of a picture.
TensorIndex quarter_turn(GraphWriter& w, TensorIndex vectors) {
    return w.concat({w.op("Neg", {w.slice(vectors, 1, 1)}), w.slice(vectors, 1, 0, 1)}, 1);
}

/// Rows of a * x + b * y.
TensorIndex combined(GraphWriter& w, double a, TensorIndex x, double b, TensorIndex y) {
    return w.op("Add", {w.op("Mul", {x, w.number(a)}), w.op("Mul", {y, w.number(b)})});
}

/// For each box, the unit vector that points to the right in its crop.
TensorIndex crop_directions(Tail& tail) {
    GraphWriter& w = tail.w;
    if (!tail.has("points")) {
        if (tail.has("angle")) fail(Fault::InvalidArgument, "'angle' needs 'points'");
        return w.reals({1, 2}, {1, 0});
    }
    const TensorIndex keypoints = find_tensor(w.model, "keypoints");
    const Shape shape = tail.shape_of(keypoints);
    if (shape.size() != 3 || shape[2] != 2) fail(Fault::Shape, "'keypoints' must be [boxes, points, 2]");
    const Reals points = tail.reals("points", {});
    const auto exists = [&](double point) {
        return point >= 0 && point < static_cast<double>(shape[1]) && point == std::floor(point);
    };
    if (points.size() != 2 || points[0] == points[1] || !std::ranges::all_of(points, exists))
        fail(Fault::InvalidArgument, "'points' must be two different keypoints from 0 to {}, as in points=0:1",
             shape[1] - 1);
    const TensorIndex line =
        w.op("Sub", {w.pick(keypoints, 1, std::llround(points[1])), w.pick(keypoints, 1, std::llround(points[0]))});
    const TensorIndex length = w.op("Max", {w.unsqueeze(w.reduce("ReduceL2", line, 1), {1}), w.number(1e-6)});
    const TensorIndex unit = w.op("Div", {line, length});
    const double angle = tail.real("angle", 0) * std::numbers::pi / 180;
    return combined(w, std::cos(angle), unit, std::sin(angle), quarter_turn(w, unit));
}

TensorIndex class_scores(Tail& tail, TensorIndex raw) {
    GraphWriter& w = tail.w;
    const std::string activation = tail.text("activation", "sigmoid");
    if (activation != "sigmoid" && activation != "softmax" && activation != "none")
        fail(Fault::InvalidArgument, "'activation' is {}, but must be sigmoid, softmax or none", quote(activation));
    const TensorIndex scores =
        activation == "none" ? raw : w.op(activation == "sigmoid" ? "Sigmoid" : "Softmax", {raw});
    // The background keeps its column, so that the classes keep their numbers.
    if (!tail.has("background")) return scores;
    return w.op("Pad", {w.slice(scores, 1, 1), w.integers({0, 1, 0, 0}), w.number(-1)});
}

}  // namespace

void write_yolo_tail(Tail& tail) {
    GraphWriter& w = tail.w;
    const TensorIndex source = tail.source();
    const Shape shape = table_shape(tail, source);
    // From YOLOv8 on, a box is a column and has no objectness. Before that, and in YOLOX, it is a row and has.
    const bool in_columns = shape[0] < shape[1];
    const int64_t width = std::min(shape[0], shape[1]);
    const int64_t first = 4 + tail.integer("objectness", in_columns ? 0 : 1, 0, 1);
    if (width <= first) fail(Fault::Shape, "each box has {} numbers, but needs at least {}", width, first + 1);
    const int64_t end =
        first + tail.integer("classes", tail.class_count() > 0 ? tail.class_count() : width - first, 1, width - first);
    const TensorIndex rows = in_columns ? w.transpose(table(w, source), {1, 0}) : table(w, source);
    TensorIndex centres = w.slice(rows, 1, 0, 2);
    TensorIndex sizes = w.slice(rows, 1, 2, 4);
    if (tail.has("strides")) {
        const int64_t count = std::max(shape[0], shape[1]);
        Reals cells;
        const auto add = [&](double x, double y, const Reals&, double stride) {
            cells.insert(cells.end(), {x, y, stride});
        };
        if (!each_cell(picture_size(w.model), tail.reals("strides", {}), count, add))
            fail(Fault::Shape, "the grids of those strides do not have {} cells", count);
        const TensorIndex grid = w.reals({count, 3}, cells);
        const TensorIndex strides = w.slice(grid, 1, 2);
        centres = w.op("Mul", {w.op("Add", {centres, w.slice(grid, 1, 0, 2)}), strides});
        sizes = w.op("Mul", {w.op("Exp", {sizes}), strides});
    }
    Candidates candidates{box_corners(w, centres, sizes), w.slice(rows, 1, first, end)};
    if (first > 4) candidates.scores = w.op("Mul", {candidates.scores, w.slice(rows, 1, 4, 5)});
    if (end < width) candidates.more = {"extras", w.slice(rows, 1, end)};
    write_suppression(tail, candidates, 0.25, 0.45);
}

void write_ssd_tail(Tail& tail) {
    GraphWriter& w = tail.w;
    const std::optional<SsdTables> guess = tail.has("of") && tail.has("scores") ? SsdTables() : guess_ssd_outputs(tail);
    if (!guess)
        fail(Fault::UnknownName, "it cannot tell the offsets from the scores; name them with of=NAME and scores=NAME");
    const auto [offsets, shape] = joined_tables(tail, "of", guess->offsets);
    const auto [scores, scores_shape] = joined_tables(tail, "scores", guess->scores);
    const auto rows = [&](TensorIndex tensor) { return table_shape(tail, tensor)[0]; };
    const bool layers_agree =
        guess->offsets.size() < 2 || std::ranges::equal(guess->offsets, guess->scores, {}, rows, rows);
    if (shape[1] < 4 || shape[1] % 2 != 0 || scores_shape[0] != shape[0] || !layers_agree)
        fail(Fault::Shape, "each anchor needs a row of scores, and a row of offsets with a box and any keypoints");
    const int64_t count = shape[0];
    // Each pair of columns becomes an x and a y.
    TensorIndex pairs = w.reshape(offsets, {count, -1, 2});
    if (tail.has("yx")) pairs = w.slice(pairs, 2, 1, INT32_MIN, -1);
    Candidates candidates{.scores = class_scores(tail, scores)};
    TensorIndex points = 0;
    if (tail.has("anchors")) {
        const Array given = read_array(path_in(tail.folder, tail.text("anchors")));
        const Reals factors = tail.reals("variances", {0.1, 0.2});
        if (!is_float(given.type) || given.shape != Shape{count, 4} || factors.size() != 2)
            fail(Fault::Shape, "it needs two variances, and {}x4 floats as its anchors, not {} {}", count,
                 to_string(given.type), to_string(given.shape));
        const Reals size = picture_size(w.model);
        const TensorIndex anchors =
            w.op("Mul", {w.reals(given.shape, given.reals()), w.reals({4}, {size[0], size[1], size[0], size[1]})});
        candidates.corners = anchored_corners(w, w.reshape(pairs, {count, -1}), anchors,
                                              {factors[0], factors[0], factors[1], factors[1]});
        const TensorIndex halves = w.reshape(anchors, {count, 2, 2});
        points = w.op("Add", {w.op("Mul", {w.op("Mul", {pairs, w.number(factors[0])}), w.slice(halves, 1, 1)}),
                              w.slice(halves, 1, 0, 1)});
    } else {
        points = w.op("Add", {pairs, w.reals({count, 1, 2}, grid_anchors(tail, count))});
        const TensorIndex centres = w.pick(points, 1, 0);
        candidates.corners = box_corners(w, centres, w.pick(pairs, 1, 1));
    }
    if (shape[1] > 4) candidates.more = {"keypoints", w.slice(points, 1, 2)};
    write_suppression(tail, candidates, 0.5, 0.3);
}

void write_crops_tail(Tail& tail) {
    GraphWriter& w = tail.w;
    const TensorIndex boxes = find_tensor(w.model, tail.text("of", "boxes"));
    if (const Shape shape = tail.shape_of(boxes); shape.size() != 2 || shape[1] != 4)
        fail(Fault::Shape, "its boxes have the shape {}, but must be [boxes, 4], as the tails ssd and yolo give them",
             to_string(shape));
    const double scale = tail.real("scale", 1);
    const double aspect = tail.real("aspect", 1);
    const Reals shift = tail.reals("shift", {0, 0});
    if (!(scale > 0 && aspect > 0) || shift.size() != 2 ||
        !std::isfinite(scale + aspect + shift[0] + shift[1] + tail.real("angle", 0)))
        fail(Fault::InvalidArgument,
             "'scale' and 'aspect' must be above 0, 'shift' must be two numbers, and all must be finite");

    const TensorIndex low = w.slice(boxes, 1, 0, 2);
    const TensorIndex high = w.slice(boxes, 1, 2);
    const TensorIndex sides = w.op("Sub", {high, low});
    const TensorIndex width =
        w.op("Max", {w.slice(sides, 1, 0, 1), w.op("Mul", {w.slice(sides, 1, 1), w.number(aspect)})});
    // These are the top and the left edge of the crop, as vectors.
    const TensorIndex across = w.op("Mul", {crop_directions(tail), w.op("Mul", {width, w.number(scale)})});
    const TensorIndex down = w.op("Div", {quarter_turn(w, across), w.number(aspect)});
    const TensorIndex corner = w.op("Add", {combined(w, 0.5, low, 0.5, high),
                                            combined(w, shift[0] / scale - 0.5, across, shift[1] / scale - 0.5, down)});
    Tensors columns;
    for (const int64_t axis : {0, 1}) {
        for (const TensorIndex vector : {across, down, corner}) columns.push_back(w.slice(vector, 1, axis, axis + 1));
    }
    const Reals size = picture_size(w.model);
    tail.add_result("transforms", w.op("Div", {w.concat(columns, 1),
                                               w.reals({6}, {size[0], size[0], size[0], size[1], size[1], size[1]})}));
}

}  // namespace tp::importer
