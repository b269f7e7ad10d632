#pragma once

#include <string>

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Prints variables as i0, i1... and values as %0, %1... A subexpression that is used twice is written once, as
/// "t0 = ...;".
std::string to_text(const Expr& expr);

/// Prints one line, such as "%3 float32 1x8 = map ...".
std::string to_text(const Definition& definition);

/// Prints a line for each definition that an output depends on.
std::string to_text(const Program& program);

}  // namespace tp::ir
