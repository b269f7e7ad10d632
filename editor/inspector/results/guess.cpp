#include "guess.hpp"

#include <algorithm>
#include <cmath>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

using Kind = View::Kind;
using Evidence = Guess::Evidence;
using Maybe = std::optional<Guess>;
using Words = std::initializer_list<std::string_view>;

constexpr int64_t kMostNumbers = 32;
/// A table with more boxes than this has one for each anchor, and has not been through suppression.
constexpr int64_t kMostFinalBoxes = 1000;
constexpr int64_t kMostLandmarks = 2048;
/// The most elements of one column or plane that a guess looks at.
constexpr int64_t kMostSamples = 1 << 14;

bool is_named(const Port& port, Words words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return contains(port.name, word); });
}

bool is_named_as_boxes(const Port& port) {
    return is_named(port, {"box", "location", "dets", "detection", "rect"});
}

/// Whether a spectrogram is likely to have this many bands: the usual numbers of mel filters, or the bins of an FFT.
bool is_band_count(int64_t count) {
    const bool are_bins = count > 64 && ((count - 1) & (count - 2)) == 0;
    return are_bins || count == 40 || count == 64 || count == 80 || count == 128;
}

/// The statistics of evenly spaced elements. A NaN among them fails every test.
struct Spread {
    Spread(const Values& values, int64_t first, int64_t count, int64_t step) {
        // An odd stride does not keep to the same few columns of a plane.
        const int64_t stride = count / kMostSamples | 1;
        int64_t taken = 0;
        for (int64_t i = 0; i < count; i += stride, ++taken) {
            const double value = values.at(first + i * step);
            least = std::min(least, value);
            most = std::max(most, value);
            mean += value;
            whole = whole && value == std::round(value);
            decided += value < 0.1 || value > 0.9 ? 1 : 0;
        }
        mean /= static_cast<double>(std::max<int64_t>(taken, 1));
        decided /= static_cast<double>(std::max<int64_t>(taken, 1));
    }
    explicit Spread(const Values& values) : Spread(values, 0, values.count(), 1) {}

    bool within(double low, double high) const { return !std::isnan(mean) && least >= low && most <= high; }
    bool are_scores() const { return within(0, 1.001); }
    bool are_classes() const { return whole && within(-1, 1e6); }

    double least = INFINITY;
    double most = -INFINITY;
    double mean = 0;
    /// The share of the elements that are near 0 or 1.
    double decided = 0;
    bool whole = true;
};

Spread column(const Values& values, int64_t index, int64_t width) {
    return {values, index, values.count() / width, width};
}

/// Reads columns from a name that lists them, such as "batchno_classid_score_x1y1x2y2".
std::vector<Field> columns_in_name(std::string_view name) {
    using enum Field;
    constexpr std::array<std::pair<std::string_view, Field>, 13> kWords{{{"x1", X1},
                                                                         {"y1", Y1},
                                                                         {"x2", X2},
                                                                         {"y2", Y2},
                                                                         {"xmin", X1},
                                                                         {"ymin", Y1},
                                                                         {"xmax", X2},
                                                                         {"ymax", Y2},
                                                                         {"batch", Skip},
                                                                         {"class", Class},
                                                                         {"label", Class},
                                                                         {"score", Score},
                                                                         {"conf", Score}}};
    std::vector<Field> columns;
    for (size_t at = 0; at < name.size(); ++at) {
        for (const auto& [word, field] : kWords) {
            if (contains(name.substr(at, word.size()), word) && std::ranges::count(columns, field) == 0)
                columns.push_back(field);
        }
    }
    const auto is_corner = [](Field field) { return field >= X1 && field <= Y2; };
    return std::ranges::count_if(columns, is_corner) == 4 ? columns : std::vector<Field>();
}

class Guesser {
public:
    Guesser(const Port& port, const Ports& ports)
        : port_(port), ports_(ports), values_(port.values), shape_(squeezed(port.values.shape)) {
        if (const Port* input = ports.picture()) picture_ = Planes::of(input->values.shape, input->layout);
    }

    Maybe boxes() const;
    Maybe anchors() const;
    Maybe points() const;
    Maybe mask() const;
    Maybe sound() const;
    Maybe classes() const;
    Guess plain() const;

    bool has_picture() const { return picture_.has_value(); }
    void add_companions(View& view) const;
    View::Activation activation(View::Activation needed) const {
        return is_real(values_.type) && !Spread(values_).are_scores() ? needed : View::Activation::None;
    }

private:
    bool fits_boxes(View& view) const;
    bool fits_points(View& view, int64_t width, bool named) const;

    const Port& port_;
    const Ports& ports_;
    const Values& values_;
    const Extents shape_;
    std::optional<Planes> picture_;
};

/// Tests the view's columns against the values, and sets its units.
bool Guesser::fits_boxes(View& view) const {
    const int64_t width = values_.shape.back();
    const auto index = [&](Field field) { return std::ranges::find(view.columns, field) - view.columns.begin(); };
    const auto spread = [&](Field field) { return column(values_, index(field), width); };
    const auto has = [&](Field field) { return index(field) < std::ssize(view.columns); };
    if (has(Field::Class) && !spread(Field::Class).are_classes()) return false;
    if (has(Field::Score) && (!spread(Field::Score).are_scores() || spread(Field::Score).whole)) return false;
    double least = 0;
    double most = 0;
    for (int64_t row = 0; row < values_.count(); row += width) {
        const auto at = [&](Field field) { return values_.at(row + index(field)); };
        if (has(Field::Score) && at(Field::Score) == 0) continue;
        if (!(at(Field::X2) >= at(Field::X1) && at(Field::Y2) >= at(Field::Y1))) return false;
        least = std::min({least, at(Field::X1), at(Field::Y1)});
        most = std::max({most, at(Field::X2), at(Field::Y2)});
    }
    view.normalised = most <= 2;
    const double side = view.normalised ? 1 : static_cast<double>(std::max(picture_->width, picture_->height));
    return most > 0 && least >= -side && most <= 2 * side;
}

/// Finds the outputs that have an entry for each row of a table of boxes.
void Guesser::add_companions(View& view) const {
    const Extents rows(values_.shape.begin(), values_.shape.end() - 1);
    const auto lacks = [&](const std::string& name, Field field) {
        return name.empty() && std::ranges::count(view.columns, field) == 0;
    };
    // Names decide first, since the scores and classes of an empty or padded table look alike.
    for (const bool by_name : {true, false}) {
        for (const Port& other : ports_.outputs) {
            const Extents& shape = other.values.shape;
            if (other.name == port_.name || other.name == view.scores || other.name == view.classes ||
                !other.has_values() || shape.size() < rows.size() ||
                !std::equal(rows.begin(), rows.end(), shape.begin()))
                continue;
            const bool is_list = squeezed(shape) == squeezed(rows);
            const Spread spread(other.values);
            const bool gives_classes = by_name ? is_named(other, {"class", "label"}) : spread.are_classes();
            const bool gives_scores = by_name ? is_named(other, {"score", "conf", "prob"}) : is_list && !spread.whole;
            if (lacks(view.scores, Field::Score) && gives_scores && spread.are_scores()) {
                view.scores = other.name;
            } else if (lacks(view.classes, Field::Class) && gives_classes && is_list) {
                view.classes = other.name;
            } else if (view.points.empty() && !is_list && is_named(other, {"point", "landmark", "kps"})) {
                view.points = other.name;
            }
        }
    }
}

Maybe Guesser::boxes() const {
    const int64_t width = values_.shape.size() == 2 || values_.shape.size() == 3 ? values_.shape.back() : 0;
    if (width < 4 || values_.count() / width > kMostFinalBoxes * picture_->batch) return std::nullopt;
    // A view cannot share out one table among several pictures by a column that numbers them.
    const bool numbers_pictures = values_.shape.size() == 2 && width == 7;
    if (picture_->batch > 1 && (values_.shape[0] != picture_->batch || numbers_pictures)) return std::nullopt;
    View view{.kind = Kind::Boxes, .columns = columns_in_name(port_.name)};
    if (std::ssize(view.columns) == width) {
        const bool fits = fits_boxes(view);
        view.normalised = view.normalised && fits;
        return Guess{view, fits ? Evidence::Values : Evidence::Form};
    }
    const bool named = is_named_as_boxes(port_);
    // These are the usual orders: those of torchvision and Ultralytics, MMDetection, PaddleDetection, Caffe and YOLOv7.
    const std::vector<const char*> orders =
        width == 4   ? std::vector{"x1:y1:x2:y2"}
        : width == 5 ? std::vector{"x1:y1:x2:y2:score", "score:x1:y1:x2:y2"}
        : width == 7 ? std::vector{"_:class:score:x1:y1:x2:y2", "_:x1:y1:x2:y2:class:score", "x1:y1:x2:y2:score:class"}
                     : std::vector{"x1:y1:x2:y2:score:class", "x1:y1:x2:y2:class:score", "class:score:x1:y1:x2:y2"};
    for (const char* order : orders) {
        view = {.kind = Kind::Boxes, .columns = parse_columns(order)};
        if (!fits_boxes(view)) continue;
        add_companions(view);
        // A lone row of a few numbers is more often a classifier's.
        if (!named && width <= 5 && view.scores.empty() && values_.count() == width * picture_->batch) break;
        if (width == 4 && !named && view.scores.empty()) break;
        // TensorFlow's models take their channels last, and give y first.
        if (width == 4 && view.normalised && picture_->channels_last) view.columns = parse_columns("y1:x1:y2:x2");
        return Guess{view, Evidence::Values};
    }
    const bool is_blank = values_.count() == 0 || Spread(values_).within(0, 0);
    // An empty table beside one that is named as the boxes holds something else about them.
    const bool is_only_candidate = values_.count() == 0 && std::ranges::none_of(ports_.outputs, is_named_as_boxes);
    if (!is_blank || width > 7 || !(named || is_only_candidate)) return std::nullopt;
    view = {.kind = Kind::Boxes, .columns = parse_columns(orders[0])};
    add_companions(view);
    return Guess{view, Evidence::Form};
}

/// Recognises YOLO's table, which has a centre, a size and scores for every anchor.
Maybe Guesser::anchors() const {
    if (values_.shape.size() != 3 || values_.shape[0] != picture_->batch) return std::nullopt;
    const bool transposed = values_.shape[1] < values_.shape[2];
    const int64_t rows = values_.shape[transposed ? 2 : 1];
    const int64_t width = values_.shape[transposed ? 1 : 2];
    if (width < 5 || rows < 64) return std::nullopt;
    const auto spread = [&](int64_t index) {
        return Spread(values_, transposed ? index * rows : index, rows, transposed ? 1 : width);
    };
    const bool normalised = spread(0).most <= 2;
    for (const int axis : {0, 1}) {
        const double side = normalised ? 1 : static_cast<double>(axis == 0 ? picture_->width : picture_->height);
        const Spread centres = spread(axis);
        if (!centres.within(-side / 2, side * 1.5) || std::abs(centres.mean / side - 0.5) > 0.1 ||
            centres.least > side / 4 || centres.most < side * 0.75 || !spread(axis + 2).within(0, 8 * side))
            return std::nullopt;
    }
    if (!spread(4).are_scores()) return std::nullopt;
    // Masks' coefficients or keypoints may follow the scores. Only labels tell where the scores end.
    if (port_.labels.empty() && !spread(width - 1).are_scores()) return std::nullopt;
    if (port_.labels.empty() && width > 5 && !spread(5).are_scores()) return std::nullopt;
    const char* columns = transposed ? "cx:cy:w:h:scores" : width > 5 ? "cx:cy:w:h:score:scores" : "cx:cy:w:h:score";
    return Guess{{.kind = Kind::Boxes,
                  .columns = parse_columns(columns),
                  .transposed = transposed,
                  .normalised = normalised,
                  .overlap = 0.45},
                 Evidence::Values};
}

/// Tests whether the values are points of this many columns, and sets the view's columns and units.
bool Guesser::fits_points(View& view, int64_t width, bool named) const {
    const int64_t count = values_.count() / width;
    if (values_.count() % width != 0 || count < (named ? 1 : 5) || count > kMostLandmarks * picture_->batch)
        return false;
    const std::array spreads{column(values_, 0, width), column(values_, 1, width)};
    view.normalised = std::max(spreads[0].most, spreads[1].most) <= 1.5;
    for (const int axis : {0, 1}) {
        const double side = view.normalised ? 1 : static_cast<double>(axis == 0 ? picture_->width : picture_->height);
        const Spread& spread = spreads[axis];
        const double margin = named || width == 5 ? 2 : 0.25;
        if (!spread.within(-margin * side, (1 + margin) * side) || spread.least == spread.most) return false;
        if (!named && (spread.mean < 0.15 * side || spread.mean > (width == 5 ? 1.5 : 0.85) * side)) return false;
    }
    // Any list of probabilities would pass for points from 0 to 1.
    const bool is_table = shape_.size() >= 2 && shape_.back() == width && values_.shape.size() >= 3;
    const double row_sum = Spread(values_).mean * static_cast<double>(width);
    if (view.normalised && !named && (!is_table || count > 256 || std::abs(row_sum - 1) < 1e-3)) return false;
    view.columns = {Field::X, Field::Y};
    view.columns.resize(width, Field::Skip);
    if (width > 2) {
        // The third column is a score, or a depth about zero.
        const Spread third = column(values_, 2, width);
        if (third.are_scores() && third.most > 0) {
            view.columns[2] = Field::Score;
            if (view.normalised && picture_->channels_last) std::swap(view.columns[0], view.columns[1]);
        } else if (third.mean > 0.1 * (view.normalised ? 1 : static_cast<double>(picture_->width))) {
            return false;
        }
    }
    const int64_t each = is_table ? shape_[shape_.size() - 2] : count / picture_->batch;
    view.skeleton = each == 17 ? View::Skeleton::Body : each == 21 ? View::Skeleton::Hand : View::Skeleton::None;
    return true;
}

Maybe Guesser::points() const {
    if (!is_real(values_.type) || shape_.empty() || std::ssize(port_.labels) == shape_.back()) return std::nullopt;
    if (is_named(port_, {"heatmap"}) && values_.shape.size() == 4 && shape_.size() >= 3)
        return Guess{{.kind = Kind::Points, .heatmaps = true}, Evidence::Form};
    const bool named = is_named(port_, {"point", "landmark", "joint"});
    const bool is_flat = values_.count() == shape_.back() * picture_->batch;
    for (const int64_t width : {3, 5, 2}) {
        View view{Kind::Points};
        if ((is_flat || shape_.back() == width) && fits_points(view, width, named))
            return Guess{view, Evidence::Values};
    }
    return std::nullopt;
}

Maybe Guesser::mask() const {
    const std::optional<Planes> planes = planes_over(values_.shape, port_.layout, *picture_);
    if (!planes || planes->batch != picture_->batch || std::min(planes->width, planes->height) < 8) return std::nullopt;
    const double across = static_cast<double>(planes->width) / static_cast<double>(picture_->width);
    const double down = static_cast<double>(planes->height) / static_cast<double>(picture_->height);
    if (std::abs(across / down - 1) > 0.1) return std::nullopt;
    const bool named = is_named(port_, {"mask", "seg", "matte", "alpha", "salien"});
    View view{Kind::Mask};
    if (planes->channels == 1) view.activation = activation(View::Activation::Sigmoid);
    if (named || (planes->channels > 1 && std::ssize(port_.labels) == planes->channels))
        return Guess{view, Evidence::Form};
    const Spread spread(values_);
    // A model that turns a picture into another of the same kind gives no mask.
    const bool is_mask = planes->channels > 1    ? planes->channels > 4 && across == 1
                         : is_real(values_.type) ? spread.are_scores() && spread.decided > 0.7 && picture_->channels > 1
                                                 : type_size(values_.type) > 1 || spread.most < 64;
    return is_mask && across <= 1 ? Maybe(Guess{view, Evidence::Values}) : std::nullopt;
}

Maybe Guesser::sound() const {
    if (!is_real(values_.type)) return std::nullopt;
    if (shape_.size() == 2 && is_named(port_, {"mel", "spec", "stft", "fbank", "mfcc"}))
        return Guess{{.kind = Kind::Spectrogram, .transposed = !is_band_count(shape_[0]) && is_band_count(shape_[1])},
                     Evidence::Form};
    if (shape_.empty() || shape_.size() > 2 || (shape_.size() == 2 && shape_[0] > 2) || shape_.back() < 64 ||
        !port_.labels.empty())
        return std::nullopt;
    if (is_named(port_, {"audio", "wav", "speech", "pcm", "sound", "samples"}))
        return Guess{{Kind::Waveform}, Evidence::Form};
    // A sound swings about zero, and each sample is near the last.
    const Spread spread(values_);
    if (shape_.back() < 2000 || !spread.within(-1.5, 1.5) || spread.least >= 0) return std::nullopt;
    double power = 0;
    double likeness = 0;
    for (int64_t i = 1; i < shape_.back(); ++i) {
        power += values_.at(i) * values_.at(i);
        likeness += values_.at(i) * values_.at(i - 1);
    }
    return likeness > power / 2 ? Maybe(Guess{{Kind::Waveform}, Evidence::Values}) : std::nullopt;
}

Maybe Guesser::classes() const {
    if (shape_.empty() || values_.count() == 0) return std::nullopt;
    const int64_t count = shape_.back();
    const int64_t rows = values_.count() / count;
    View view{.kind = Kind::Classes, .activation = activation(View::Activation::Softmax)};
    const bool holds_scores = is_real(values_.type) || type_size(values_.type) == 1;
    if (holds_scores && std::ssize(port_.labels) == count && shape_.size() <= 2) return Guess{view, Evidence::Form};
    // The scores of a detector's boxes are not those of classes.
    const auto is_table = [&](const Port& other) {
        const Extents& shape = other.values.shape;
        return shape.size() >= 2 && shape.back() >= 4 && other.values.count() == values_.count() * shape.back();
    };
    if (!is_real(values_.type) || std::ranges::any_of(ports_.outputs, is_table)) return std::nullopt;
    if (rows > 1 && (shape_.size() > 2 || !picture_ || rows != picture_->batch)) return std::nullopt;
    if (values_.shape.size() >= 3 && values_.shape.back() == 1 && values_.shape.size() != 4) return std::nullopt;
    for (const Port& other : ports_.outputs) {
        if (other.values.shape != values_.shape || is_real(other.values.type) ||
            !is_named(other, {"class", "indices", "label"}))
            continue;
        view.classes = other.name;
        view.activation = View::Activation::None;
        view.top = static_cast<int>(std::min<int64_t>(count, 100));
        return Guess{view, Evidence::Form};
    }
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += values_.at(i);
    // Quantised probabilities lose those that are too small to store.
    if (Spread(values_).are_scores() && sum > (count > 100 ? 0.85 : 0.98) && sum < 1.02)
        return Guess{view, Evidence::Values};
    if (is_named(port_, {"logit", "prob", "class", "softmax"})) return Guess{view, Evidence::Form};
    // An embedding is the other thing that a picture is often turned into, and its size is a round number.
    const bool may_classify = picture_ && ports_.outputs.size() == 1 && count >= 5 && count % 64 != 0;
    return may_classify && !is_named(port_, {"embed", "feat", "action"}) ? Maybe(Guess{view}) : std::nullopt;
}

Guess Guesser::plain() const {
    if (values_.count() > 0 && values_.count() <= kMostNumbers) return {{Kind::Numbers}};
    return {{shape_.size() == 1 && values_.count() > 0 ? Kind::Line : Kind::Tensor}};
}

}  // namespace

Guess guess_view(const Port& output, const Ports& ports) {
    const Guesser guesser(output, ports);
    for (const auto rule : {&Guesser::boxes, &Guesser::anchors, &Guesser::mask, &Guesser::points}) {
        if (const Maybe guess = guesser.has_picture() ? (guesser.*rule)() : std::nullopt) return *guess;
    }
    for (const auto rule : {&Guesser::sound, &Guesser::classes}) {
        if (const Maybe guess = (guesser.*rule)()) return *guess;
    }
    return guesser.plain();
}

Guess guess_input_view(const Port& input, const Ports& ports) {
    return Guesser(input, ports).sound().value_or(Guess());
}

View suggest_view(Kind kind, const Port& port, const Ports& ports) {
    if (const Guess guess = guess_view(port, ports); guess.view.kind == kind) return guess.view;
    const Guesser guesser(port, ports);
    const Extents shape = squeezed(port.values.shape);
    View view{kind};
    if (kind == Kind::Classes) view.activation = guesser.activation(View::Activation::Softmax);
    if (kind == Kind::Mask) view.activation = guesser.activation(View::Activation::Sigmoid);
    if (kind == Kind::Boxes) view.columns = parse_columns("x1:y1:x2:y2");
    if (kind == Kind::Boxes && !shape.empty()) guesser.add_companions(view);
    if (kind == Kind::Points) {
        view.heatmaps = shape.size() == 3 && shape.back() > 4;
        view.columns = parse_columns(shape.empty() || shape.back() % 3 != 0 ? "x:y" : "x:y:_");
    }
    if (kind == Kind::Boxes || kind == Kind::Points) view.normalised = Spread(port.values).within(-1, 2);
    return view;
}

}  // namespace tp::inspector
