#include "result.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

using Kind = View::Kind;
using Columns = std::vector<Field>;

/// Only the best so many boxes are kept, which bounds the work of suppressing and drawing them.
constexpr size_t kMostBoxes = 3000;
constexpr int64_t kMostPoints = 1 << 16;
/// The number of a class is less than this.
constexpr double kMostClasses = 1 << 24;

[[noreturn]] void refuse(const std::string& reason) {
    throw std::invalid_argument(reason);
}

double sigmoid(double value) {
    return 1 / (1 + std::exp(-value));
}

/// Returns the position of a field, or -1.
int64_t column_of(const Columns& columns, Field field) {
    const auto found = std::find(columns.begin(), columns.end(), field);
    return found == columns.end() ? -1 : found - columns.begin();
}

int64_t class_id(double value) {
    return value >= 0 && value < kMostClasses ? std::llround(value) : -1;
}

Match match_of(int64_t id, double score, std::span<const std::string> labels) {
    return {id, score, id >= 0 && id < std::ssize(labels) ? labels[id] : ""};
}

/// Evenly spaced elements of a tensor, such as the row of one box or the scores of one cell.
struct Strip {
    const Values& values;
    int64_t first;
    int64_t count;
    int64_t step = 1;

    double raw(int64_t index) const { return values.at(first + index * step); }

    /// Returns the highest of the first `among` scores. NaN never wins over a number.
    int64_t best(int64_t among) const {
        int64_t winner = 0;
        double highest = -std::numeric_limits<double>::infinity();
        for (int64_t i = 0; i < among; ++i) {
            if (const double score = raw(i); score > highest) std::tie(winner, highest) = std::pair(i, score);
        }
        return winner;
    }

    double probability(int64_t index, View::Activation activation) const {
        if (activation == View::Activation::None) return raw(index);
        if (activation == View::Activation::Sigmoid || count == 1) return sigmoid(raw(index));
        // Equal infinities have no difference.
        double sum = 0;
        for (int64_t i = 0; i < count; ++i) sum += raw(i) == raw(index) ? 1 : std::exp(raw(i) - raw(index));
        return 1 / sum;
    }
};

/// Returns one box's scores, from a tensor of [boxes, classes] or, as NonMaxSuppression takes it, [classes, boxes].
Strip scores_of_box(const Values& scores, int64_t index, int64_t boxes, bool transposed) {
    const Extents& shape = scores.shape;
    const int64_t classes = scores.count() / boxes;
    const bool by_class =
        shape.size() >= 2 && shape.back() == boxes && (transposed || shape[shape.size() - 2] != boxes);
    return by_class ? Strip{scores, index, classes, boxes} : Strip{scores, index * classes, classes};
}

class Decoder {
public:
    Decoder(const View& view, const Port& port, const Ports& ports, int64_t item)
        : result{view, reshaped(port.values, view.shape), port.labels},
          view_(view),
          port_(port),
          ports_(ports),
          item_(item) {}

    void find_picture();
    void find_classes();
    void find_boxes();
    void find_points();
    void find_peaks();
    void find_mask();

    Result result;

private:
    Values item_of(Values values) const;
    std::optional<Port> companion(const std::string& name, int64_t rows) const;
    Planes planes_of(const Values& values) const;
    Point point(double x, double y, bool shown = true) const;
    Box box_at(const Strip& row) const;
    void keep_best(std::vector<std::pair<Box, int64_t>> found, const std::optional<Port>& points, int64_t rows);

    const View& view_;
    const Port& port_;
    const Ports& ports_;
    int64_t item_;
    Planes picture_;
};

void Decoder::find_picture() {
    const Port* input = ports_.picture(view_.over);
    if (input == nullptr) {
        refuse(view_.over.empty() ? "this view lies on a picture, but no input of the model is one"
                                  : "'" + view_.over + "' is no input that holds a picture");
    }
    picture_ = Planes::of(input->values.shape, input->layout).value();
    result.picture = input->name;
    result.width = static_cast<double>(picture_.width);
    result.height = static_cast<double>(picture_.height);
    if (picture_.batch > 1 && (result.values.shape.empty() || result.values.shape[0] != picture_.batch))
        refuse("the input holds " + std::to_string(picture_.batch) + " pictures, but the first axis of " +
               shape_text(result.values.shape) + " has no entry for each");
    result.items = picture_.batch;
    result.item = std::clamp<int64_t>(item_, 0, result.items - 1);
}

/// Returns the part of a tensor that belongs to the chosen picture of a batch.
Values Decoder::item_of(Values values) const {
    if (picture_.batch == 1 || values.shape.empty() || values.shape[0] != picture_.batch) return values;
    values.shape[0] = 1;
    values.data = static_cast<const char*>(values.data) + result.item * values.bytes();
    return values;
}

std::optional<Port> Decoder::companion(const std::string& name, int64_t rows) const {
    if (name.empty()) return std::nullopt;
    const Port* found = ports_.output(name);
    if (found == nullptr || !found->has_values()) refuse("'" + name + "' is no output of the model");
    Port port = *found;
    port.values = item_of(port.values);
    if (rows > 0 && (port.values.count() == 0 || port.values.count() % rows != 0))
        refuse("'" + name + "' is " + shape_text(port.values.shape) + ", which has no entry for each of " +
               plural(rows, "row", "rows"));
    return port;
}

Point Decoder::point(double x, double y, bool shown) const {
    return {view_.normalised ? x * result.width : x, view_.normalised ? y * result.height : y,
            shown && std::isfinite(x) && std::isfinite(y)};
}

void Decoder::find_classes() {
    const Values& values = result.values;
    if (values.count() == 0) return;
    const Extents shape = squeezed(values.shape);
    // A column holds one score for each picture of a batch, and not the classes of one.
    const Port* picture = ports_.picture();
    const int64_t batch = picture != nullptr ? Planes::of(picture->values.shape, picture->layout).value().batch : 1;
    const bool is_column = shape.size() == 1 && values.shape.size() > 1 && values.shape[0] == shape[0];
    const bool has_one_each = shape.empty() || (is_column && (batch == shape[0] || !view_.classes.empty()));
    const int64_t count = has_one_each ? 1 : shape.back();
    result.items = values.count() / count;
    result.item = std::clamp<int64_t>(item_, 0, result.items - 1);
    const Strip scores{values, result.item * count, count};
    const std::optional<Port> ids = companion(view_.classes, values.count());
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](int64_t i) { return std::pair(std::isnan(scores.raw(i)) ? INFINITY : -scores.raw(i), i); };
    const auto end = order.begin() + std::min<int64_t>(view_.top, count);
    std::partial_sort(order.begin(), end, order.end(), [&](int64_t a, int64_t b) { return key(a) < key(b); });
    for (auto index = order.begin(); index != end; ++index) {
        result.matches.push_back(match_of(ids ? class_id(ids->values.at(scores.first + *index)) : *index,
                                          scores.probability(*index, view_.activation),
                                          ids && !ids->labels.empty() ? ids->labels : port_.labels));
    }
}

Box Decoder::box_at(const Strip& row) const {
    const auto at = [&](Field field) { return row.raw(column_of(view_.columns, field)); };
    const bool has_corners = column_of(view_.columns, Field::X1) >= 0;
    const bool has_size = column_of(view_.columns, Field::Width) >= 0;
    const double left = has_corners ? at(Field::X1) : at(Field::CentreX) - at(Field::Width) / 2;
    const double top = has_corners ? at(Field::Y1) : at(Field::CentreY) - at(Field::Height) / 2;
    const Point first = point(left, top);
    const Point second =
        has_size ? point(left + at(Field::Width), top + at(Field::Height)) : point(at(Field::X2), at(Field::Y2));
    return {first.x, first.y, second.x, second.y};
}

double overlap_of(const Box& a, const Box& b) {
    const double shared = std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0) *
                          std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0);
    const auto area = [](const Box& box) { return (box.right - box.left) * (box.bottom - box.top); };
    return shared / (area(a) + area(b) - shared);
}

/// `found` holds each box with the number of its row.
void Decoder::keep_best(std::vector<std::pair<Box, int64_t>> found, const std::optional<Port>& points, int64_t rows) {
    std::stable_sort(found.begin(), found.end(),
                     [](const auto& a, const auto& b) { return a.first.match.score > b.first.match.score; });
    found.resize(std::min(found.size(), kMostBoxes));
    for (const auto& entry : found) {
        const Box& box = entry.first;
        const auto hides = [&](const Box& better) {
            return better.match.id == box.match.id && overlap_of(better, box) > view_.overlap;
        };
        if (view_.overlap < 1 && std::ranges::any_of(result.boxes, hides)) continue;
        result.boxes.push_back(box);
        if (!points) continue;
        const Values& values = points->values;
        const Strip own{values, entry.second * (values.count() / rows), values.count() / rows};
        const int64_t step = values.shape.size() >= 3 && values.shape.back() == 3 ? 3 : 2;
        std::vector<Point>& figure = result.figures.emplace_back();
        for (int64_t i = 0; i + 1 < std::min(own.count, kMostPoints); i += step)
            figure.push_back(point(own.raw(i), own.raw(i + 1)));
    }
}

void Decoder::find_boxes() {
    using enum Field;
    const Columns& columns = view_.columns;
    const auto has = [&](std::initializer_list<Field> fields) {
        return std::ranges::all_of(fields, [&](Field field) { return column_of(columns, field) >= 0; });
    };
    const bool has_place = has({X1}) ? has({Y1}) : has({CentreX, CentreY, Width});
    if (!has_place || !(has({Width}) ? has({Height}) : has({X2, Y2})))
        refuse("the columns of a box must include x1:y1:x2:y2, x1:y1:w:h or cx:cy:w:h");
    const Values values = item_of(result.values);
    const size_t rank = values.shape.size();
    const size_t axis = view_.transposed ? 2 : 1;
    const int64_t width = rank < axis ? 0 : values.shape[rank - axis];
    if (width < std::ssize(columns))
        refuse(sprint("a box has %zu columns, but a %s of %s has only %lld", columns.size(),
                      view_.transposed ? "column" : "row", shape_text(values.shape).c_str(),
                      static_cast<long long>(width)));
    const int64_t rows = values.count() / width;
    const int64_t step = view_.transposed ? values.shape.back() : 1;
    const std::optional<Port> scores = companion(view_.scores, rows);
    const std::optional<Port> ids = companion(view_.classes, rows);
    std::span<const std::string> labels = port_.labels;
    if (scores && !scores->labels.empty()) labels = scores->labels;
    if (ids && !ids->labels.empty()) labels = ids->labels;

    std::vector<std::pair<Box, int64_t>> found;
    for (int64_t index = 0; index < rows; ++index) {
        const Strip row{values, index / step * step * width + index % step, width, step};
        int64_t id = -1;
        std::optional<double> score;
        const auto weigh = [&](const Strip& each) {
            // What follows the classes that have names is a background, or no score at all.
            const int64_t best = each.best(labels.empty() ? each.count : std::min(each.count, std::ssize(labels)));
            if (each.count > 1 || labels.size() == 1) id = best;
            score = score.value_or(1) * each.probability(best, view_.activation);
        };
        const auto part = [&](int64_t first, int64_t count) {
            return Strip{values, row.first + first * step, count, step};
        };
        if (has({Score})) weigh(part(column_of(columns, Score), 1));
        if (has({Scores})) weigh(part(std::ssize(columns) - 1, width - std::ssize(columns) + 1));
        if (scores) weigh(scores_of_box(scores->values, index, rows, view_.transposed));
        if (score && !(*score >= view_.threshold)) continue;
        if (has({Class})) id = class_id(row.raw(column_of(columns, Class)));
        if (ids) id = class_id(ids->values.at(index * (ids->values.count() / rows)));
        Box box = box_at(row);
        // Rows of zeros fill a table of a fixed size.
        if (!std::isfinite(box.left + box.top + box.right + box.bottom) ||
            (box.left == box.right && box.top == box.bottom))
            continue;
        box.match = match_of(id, score.value_or(NAN), labels);
        found.emplace_back(std::move(box), index);
    }
    keep_best(std::move(found), companion(view_.points, rows), rows);
}

void Decoder::find_points() {
    const Values values = item_of(result.values);
    const int64_t x = column_of(view_.columns, Field::X);
    const int64_t y = column_of(view_.columns, Field::Y);
    const int64_t score = column_of(view_.columns, Field::Score);
    const int64_t width = std::ssize(view_.columns);
    if (x < 0 || y < 0) refuse("the columns of a point must include x and y");
    if (values.count() % width != 0)
        refuse(shape_text(values.shape) + " cannot be cut into points of " + plural(width, "column", "columns"));
    const int64_t count = values.count() / width;
    if (count > kMostPoints) refuse(sprint("it has more than %d points", static_cast<int>(kMostPoints)));
    if (count == 0) return;
    // A figure is the last axis that is left once the columns are taken out.
    Extents shape = squeezed(values.shape);
    if (shape.back() % width == 0) shape.back() /= width;
    shape = squeezed(shape);
    const int64_t each = !shape.empty() && count % shape.back() == 0 ? shape.back() : count;
    for (int64_t index = 0; index < count; ++index) {
        if (index % each == 0) result.figures.emplace_back();
        const Strip row{values, index * width, width};
        const bool shown =
            score < 0 || Strip{values, row.first + score, 1}.probability(0, view_.activation) >= view_.threshold;
        result.figures.back().push_back(point(row.raw(x), row.raw(y), shown));
    }
}

Planes Decoder::planes_of(const Values& values) const {
    const std::optional<Planes> planes = planes_over(values.shape, port_.layout, picture_);
    if (!planes || planes->batch != 1 || values.count() == 0)
        refuse(shape_text(values.shape) + " is not a plane, or one for each channel; give it such a shape");
    return *planes;
}

void Decoder::find_peaks() {
    const Values values = item_of(result.values);
    const Planes planes = planes_of(values);
    std::vector<Point>& figure = result.figures.emplace_back();
    for (int64_t channel = 0; channel < std::min(planes.channels, kMostPoints); ++channel) {
        const Strip plane{values, planes.index(0, channel, 0, 0), planes.width * planes.height,
                          planes.channels_last ? planes.channels : 1};
        const int64_t peak = plane.best(plane.count);
        const int64_t row = peak / planes.width;
        figure.push_back({(static_cast<double>(peak % planes.width) + 0.5) * result.width / planes.width,
                          (static_cast<double>(row) + 0.5) * result.height / planes.height,
                          plane.probability(peak, view_.activation) >= view_.threshold});
    }
}

void Decoder::find_mask() {
    const Values values = item_of(result.values);
    const Planes planes = planes_of(values);
    const int64_t cells = planes.width * planes.height;
    Mask& mask = result.mask;
    mask = {planes.width, planes.height, std::vector<int32_t>(cells, 1), std::vector<float>(cells)};
    std::map<int32_t, int64_t> areas;
    for (int64_t cell = 0; cell < cells; ++cell) {
        const Strip scores{values, planes.channels_last ? cell * planes.channels : cell, planes.channels,
                           planes.channels_last ? 1 : cells};
        if (planes.channels == 1 && is_real(values.type)) {
            const double cover = scores.probability(0, view_.activation);
            mask.cover[cell] = cover > 0 ? static_cast<float>(std::min(cover, 1.0)) : 0;
        } else {
            mask.classes[cell] =
                static_cast<int32_t>(planes.channels == 1 ? class_id(scores.raw(0)) : scores.best(scores.count));
            mask.cover[cell] = mask.classes[cell] > 0 ? 1 : 0;
        }
        if (mask.cover[cell] >= 0.5F) ++areas[mask.classes[cell]];
    }
    const bool has_classes = planes.channels > 1 || !is_real(values.type);
    for (const auto& [id, area] : areas) {
        const double share = static_cast<double>(area) / static_cast<double>(cells);
        result.matches.push_back(has_classes ? match_of(id, share, port_.labels)
                                             : Match{id, share, port_.labels.empty() ? "mask" : port_.labels.back()});
    }
    std::stable_sort(result.matches.begin(), result.matches.end(),
                     [](const Match& a, const Match& b) { return a.score > b.score; });
}

}  // namespace

std::string Match::name() const {
    return !label.empty() || id < 0 ? label : "class " + std::to_string(id);
}

Result decode(const View& view, const Port& port, const Ports& ports, int64_t item) {
    Decoder decoder(view, port, ports, item);
    const Values& values = decoder.result.values;
    if (view.lies_on_picture()) decoder.find_picture();
    if (view.kind == Kind::Classes) decoder.find_classes();
    if (view.kind == Kind::Boxes) decoder.find_boxes();
    if (view.kind == Kind::Points) view.heatmaps ? decoder.find_peaks() : decoder.find_points();
    if (view.kind == Kind::Mask) decoder.find_mask();
    if (view.kind == Kind::Waveform && squeezed(values.shape).size() > 2)
        refuse(shape_text(values.shape) + " is not a row of samples, or one for each channel; give it such a shape");
    if (view.rate == 0) decoder.result.view.rate = ports.sample_rate;
    return std::move(decoder.result);
}

std::string number_text(const Result& result, int64_t index) {
    const Values& values = result.values;
    if (is_real(values.type)) return std::isnan(values.at(index)) ? "NaN" : sprint("%.4g", values.at(index));
    const std::string label = match_of(class_id(values.at(index)), NAN, result.labels).label;
    return values.text(index) + (label.empty() ? "" : " (" + label + ")");
}

}  // namespace tp::inspector
