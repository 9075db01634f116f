// The IR as text, for people and tests.
#pragma once

#include <string>

#include "offloader/ir/ir.h"

namespace clocl::ir {

std::string to_string(const Nest& nest);
std::string to_string(const Nest& nest, const Expr& expr);

// "+" for Add, "min" for Min, and so on.
std::string_view symbol_of(Op op);

}  // namespace clocl::ir
