#pragma once

#include "runtime/ops/table.hpp"

// What the operators of ai.onnx.ml share. Their specification leaves much open, and there these follow ONNX Runtime.
namespace tp::ops {

/// Returns the first input as [samples, features]. A list is one sample.
Value samples(const Call& c, ElementType type = ElementType::Float32);

/// Returns an attribute that is a list of reals, or a tensor whose name adds "_as_tensor".
std::vector<double> real_list(const Call& c, const std::string& name);

/// Makes a constant of such an attribute, and refuses one that does not fill the shape.
Value real_table(const Call& c, const std::string& name, const Shape& shape, ElementType type = ElementType::Float32);

/// Applies NONE, LOGISTIC, SOFTMAX or SOFTMAX_ZERO to [samples, classes].
Value transformed(const Call& c, const Value& scores, std::string_view transform);

/// Makes [samples, 2] of the second class's scores. The first class gets `total` minus each.
Value both_classes(const Call& c, const Value& scores, double total);

/// Returns a classifier's labels. Import has replaced those that are text by their numbers.
Shape class_labels(const Call& c);

/// Returns, for each row of [samples, classes], the label of the first class whose score is within `margin` of the
/// best.
Value best_labels(const Call& c, const Value& scores, double margin = 0);

namespace attr {

constexpr AttributeRule kPostTransform = text("post_transform", "NONE|LOGISTIC|SOFTMAX|SOFTMAX_ZERO");

}  // namespace attr
}  // namespace tp::ops
