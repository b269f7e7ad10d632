#include "runtime/ir/primitives/suppress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tp::ir {
namespace {

/// The CPU steps that it takes to sort one box, and to compare two.
constexpr double kStepsPerBoxSorted = 64;
constexpr double kStepsPerBoxPair = 16;

using Box = std::array<float, 4>;

/// Whether the boxes' intersection over union exceeds `allowed`.
bool overlaps(const Box& a, const Box& b, float allowed) {
    const float height = std::min(a[2], b[2]) - std::max(a[0], b[0]);
    const float width = std::min(a[3], b[3]) - std::max(a[1], b[1]);
    const float shared = height * width;
    const float either = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared;
    return height > 0 && width > 0 && either > 0 && shared / either > allowed;
}

}  // namespace

PrimitivePtr Suppress::with_operands(const std::vector<Value>& values) const {
    return std::make_shared<Suppress>(values[0].id, values[1].id, values[2].id, most);
}

std::string Suppress::text() const {
    return fmt::format("suppress %{} by scores %{} past overlap %{}, at most {}", boxes, scores, overlap, most);
}

Array Suppress::evaluate(const Program& /*program*/, const Value& result, const Arrays& known) const {
    const Array& all_boxes = known.at(boxes);
    const Array& all_scores = known.at(scores);
    const auto allowed = static_cast<float>(known.at(overlap).real(0));
    const int64_t count = all_scores.shape[2];
    std::vector<int64_t> rows(result.count());
    for (int64_t list = 0; list < result.shape[0]; ++list) {
        const auto score = [&](int64_t i) { return all_scores.real(list * count + i); };
        const auto box = [&](int64_t i) {
            Box corners{};
            for (int k = 0; k < 4; ++k) corners[k] = all_boxes.real((list / all_scores.shape[1] * count + i) * 4 + k);
            return corners;
        };
        std::vector<int64_t> order;
        for (int64_t i = 0; i < count; ++i) {
            if (!std::isnan(score(i))) order.push_back(i);
        }
        std::ranges::stable_sort(order, std::greater{}, score);
        int64_t* picks = &rows[list * result.shape[1] + 1];
        int64_t& picked = picks[-1];
        for (size_t i = 0; i < order.size() && picked < most; ++i) {
            const auto hides = [&](int64_t pick) { return overlaps(box(pick), box(order[i]), allowed); };
            if (std::none_of(picks, picks + picked, hides)) picks[picked++] = order[i];
        }
    }
    return Array::from_integers(result.type, result.shape, rows);
}

double Suppress::evaluation_steps(const Program& /*program*/, const Value& result) const {
    return static_cast<double>(result.count().length()) *
           (kStepsPerBoxSorted + kStepsPerBoxPair * static_cast<double>(most.length()));
}

}  // namespace tp::ir
