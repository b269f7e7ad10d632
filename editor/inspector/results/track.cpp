#include "track.hpp"

#include <algorithm>

namespace tp::inspector {
namespace {

constexpr size_t kMostKept = 32;
constexpr size_t kMostShown = 8;

}  // namespace

/// Gives a series its value for the last run, unless it has one already.
void Track::put(const std::string& name, double value) {
    const float size = std::isfinite(value) ? static_cast<float>(std::abs(value)) : 0;
    auto series = std::ranges::find(series_, name, &Series::name);
    if (series == series_.end()) {
        if (series_.size() == kMostKept) {
            const auto weakest = std::ranges::min_element(series_, {}, &Series::peak);
            if (weakest->peak >= size) return;
            series_.erase(weakest);
        }
        series = series_.insert(series_.end(), {name, Curve(runs_, NAN)});
    }
    if (std::isnan(series->values.back())) series->values.back() = static_cast<float>(value);
    series->peak = std::max(series->peak, size);
}

void Track::add(const Result& result) {
    ++runs_;
    for (Series& series : series_) series.values.push_back(NAN);
    const Values& values = result.values;
    const View::Kind kind = result.view.kind;
    if (kind == View::Kind::Boxes) {
        for (const Box& box : result.boxes) {
            const bool has_score = !std::isnan(box.match.score);
            const std::string name = box.match.id < 0 ? "best score" : box.match.name();
            put(has_score ? name : "boxes", has_score ? box.match.score : static_cast<double>(result.boxes.size()));
        }
    } else if (kind == View::Kind::Classes || kind == View::Kind::Mask) {
        for (const Match& match : result.matches) put(match.name(), match.score);
    } else if (kind == View::Kind::Points) {
        Point sum;
        double count = 0;
        for (const Point& point : result.figures.empty() ? std::vector<Point>() : result.figures.front()) {
            if (point.shown) sum = {sum.x + point.x, sum.y + point.y};
            count += point.shown ? 1 : 0;
        }
        put("mean x", count > 0 ? sum.x / count : NAN);
        put("mean y", count > 0 ? sum.y / count : NAN);
    } else if (values.count() <= static_cast<int64_t>(kMostShown)) {
        for (int64_t i = 0; i < values.count(); ++i)
            put(values.count() > 1 ? values.position_text(i) : "", values.at(i));
    } else {
        const Statistics statistics(values);
        put("maximum", statistics.maximum);
        put("mean", statistics.mean);
        put("minimum", statistics.minimum);
    }
}

void Track::keep_last(size_t count) {
    runs_ = std::min(runs_, count);
    for (Series& series : series_)
        series.values.erase(series.values.begin(), series.values.end() - static_cast<ptrdiff_t>(runs_));
}

std::vector<const Track::Series*> Track::strongest() const {
    std::vector<const Series*> chosen;
    chosen.reserve(series_.size());
    for (const Series& series : series_) chosen.push_back(&series);
    while (chosen.size() > kMostShown) chosen.erase(std::ranges::min_element(chosen, {}, &Series::peak));
    return chosen;
}

}  // namespace tp::inspector
