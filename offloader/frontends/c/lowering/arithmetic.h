// C's arithmetic, complex numbers and mathematical library in terms of the IR.
#pragma once

#include <string_view>

#include "offloader/frontends/c/lowering/place.h"

namespace clocl::frontends::c::lowering {

Expr zero_of(Type type);
// As the host's instructions do it, also where C leaves a value that is out of range undefined.
Expr convert(Type type, const Expr& value);
// `wraps`: signed overflow is defined, as under -fwrapv.
Expr arithmetic(Op op, const Expr& left, const Expr& right, bool wraps = false);
Expr negate(const Expr& value, bool wraps = false);

// Add, Sub, Mul, Div, Eq or Ne, where at least one operand is complex.
Value complex_arithmetic(Emitter& out, Op op, const Value& left, const Value& right);

// A call of the C library's function of that name, or nothing if it has no counterpart. The caller converts the result.
std::optional<Value> call_library(Emitter& out, std::string_view name, const std::vector<Value>& arguments);
bool is_library_function(std::string_view name);

}  // namespace clocl::frontends::c::lowering
