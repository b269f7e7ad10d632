#pragma once

#include "runtime/model/model.hpp"

namespace tp {

/// How deeply subgraphs may nest below the main graph. It bounds every recursion over a model.
constexpr int kMaxGraphDepth = 24;

/// The most records and texts in a file. One that takes a few bytes there can take 150 times as much in memory.
constexpr size_t kMaxFileRecords = size_t{1} << 22;

// Names, attributes and kept operators are copied or searched wherever a tensor or an operator is used. These limits
// keep that work linear in the size of the model.
constexpr size_t kMaxNameBytes = 8192;
constexpr size_t kMaxNodeAttributes = 64;
constexpr size_t kMaxKeptOperators = 256;

/// Refuses a model that contradicts itself, in time linear in its size. Later layers may then trust that:
///  - every index is in range, and no rank, name or list of attributes is past its limit;
///  - the main graph's inputs are exactly the tensors of kind Input, with distinct names and a declared element type;
///  - an initializer has a fixed shape and lies inside the blob, and (for a supported type) its size is that of its
///    elements; together they are no larger than the blob;
///  - tensor attributes are initializers, and initializers are visible in every graph;
///  - any other tensor is written once, before it is read, in the reader's graph or one around it;
///  - no graph has an Empty tensor as an input or output, and an operator's attribute names are distinct;
///  - subgraphs form a tree below the main graph, at most kMaxGraphDepth deep;
///  - each tensor passes validate_quantisation(), and none of tensors_crossing() is low-precision;
///  - the settings pass validate_settings().
/// It does not know operators: how many inputs one takes, and of what type, is for lowering to check.
void validate(const Model& model);

/// Refuses import settings that do not suit an otherwise valid model. Later layers may then trust that:
///  - an image convention names an input or output, once; its numbers are finite, and no scale or deviation is 0;
///  - a state pair names an output and an input whose declared types and shapes agree, no input is in two pairs, and
///    the batch axis is one of the input's (0 for a scalar);
///  - a kept operator is listed once, and some node is of that kind.
void validate_settings(const Model& model);

}  // namespace tp
