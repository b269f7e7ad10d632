#pragma once

#include <string>

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Variables print as i0, i1...; values as %0, %1...; a part that is used twice is written once, as "t0 = ...;".
std::string to_text(const Expr& expr);

/// One line: "%3 float32 1x8 = map ...".
std::string to_text(const Definition& definition);

/// A line for each definition that an output depends on.
std::string to_text(const Program& program);

}  // namespace tp::ir
