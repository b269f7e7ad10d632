#pragma once

#include "catalogue.hpp"

// What an operator reads: the role of each input, where it really comes from, and the values of small constants.
namespace tp::inspector {

/// Returns the name that an operator's definition gives to an input, such as "starts", or "" if it has none.
std::string_view role_of(const tp_operator_view& op, uint32_t input);

/// Returns the tensors that an operator reads, including those that its subgraphs take from the graphs around them.
/// Each is given as its source.
std::vector<int> reads_of(const Catalogue& catalogue, const tp_operator_view& op);

/// Returns the initializer that holds a tensor's values, or -1. That is the tensor's source, or the value of the
/// Constant that writes its source.
int stored_as(const Catalogue& catalogue, int tensor);

/// Whether an operator type is a convolution or a product.
bool is_heavy(std::string_view type);

/// Whether an operator only names a tensor, as Identity and Constant do. The graph has no box for it.
bool is_hidden(const Catalogue& catalogue, int op);

/// Returns the values of a stored scalar or list of at most `most` elements, such as "[0, 2]", or else "".
std::string small_values(const Catalogue& catalogue, int tensor, int64_t most);

}  // namespace tp::inspector
