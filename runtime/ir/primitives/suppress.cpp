#include "runtime/ir/primitives/suppress.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tp::ir {
namespace {

using Box = std::array<float, 4>;

bool overlaps(const Box& a, const Box& b, float allowed) {
    const float height = std::min(a[2], b[2]) - std::max(a[0], b[0]);
    const float width = std::min(a[3], b[3]) - std::max(a[1], b[1]);
    const float shared = height * width;
    const float either = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared;
    return height > 0 && width > 0 && either > 0 && shared / either > allowed;
}

}  // namespace

Array suppress(const Value& result, const Array& boxes, const Array& scores, float overlap, int64_t most) {
    const int64_t count = scores.shape[2];
    std::vector<int64_t> rows(result.count());
    for (int64_t list = 0; list < result.shape[0]; ++list) {
        const auto score = [&](int64_t i) { return scores.real(list * count + i); };
        const auto box = [&](int64_t i) {
            Box corners{};
            for (int k = 0; k < 4; ++k) corners[k] = boxes.real((list / scores.shape[1] * count + i) * 4 + k);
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
            const auto hides = [&](int64_t pick) { return overlaps(box(pick), box(order[i]), overlap); };
            if (std::none_of(picks, picks + picked, hides)) picks[picked++] = order[i];
        }
    }
    return Array::from_integers(result.type, result.shape, rows);
}

}  // namespace tp::ir
