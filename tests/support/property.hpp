#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

#include "runtime/ir/building/builder.hpp"

namespace tp::test {

/// Checks a property on the same random cases in every run.
inline void check_property(int cases, const std::function<void()>& property) {
    rc::detail::TestParams params;
    params.seed = 1;
    params.maxSuccess = cases;
    rc::detail::TestListenerAdapter quiet;
    const auto result = rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{}, params, quiet);
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), report.str());
}

/// Picks a number uniformly from the inclusive range.
inline int64_t pick(int64_t low, int64_t high) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

inline Shape pick_shape(int64_t rank, int64_t low, int64_t high) {
    Shape shape(rank);
    for (int64_t& extent : shape) extent = pick(low, high);
    return shape;
}

/// Makes a constant whose elements are 1, 2, 3 and so on.
inline ir::Value numbered(ir::Builder& builder, const Shape& shape, ElementType type = ElementType::Float32) {
    std::vector<int64_t> values(element_count(shape));
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(i) + 1;
    return builder.constant(Array::from_integers(type, shape, values));
}

}  // namespace tp::test
