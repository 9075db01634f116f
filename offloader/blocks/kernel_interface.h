// How a step reaches its kernel: the name, the source and the arguments.
#pragma once

#include "offloader/blocks/pattern.h"

namespace clocl::blocks {

// A number, or an operand: a buffer, a `long` offset in bytes, and a `long` stride for each of its last `rank`
// dimensions. The status is an operand too.
struct Passed {
  Type type = Type::I64;       // of the number, or of the elements
  std::optional<size_t> rank;  // absent for a number
};

Passed passed_as(const Recipe& recipe, const Step::Argument& argument, Type element);
std::string kernel_name(const Step& step, Type element);
// The pattern's own kernels as a whole program, whose messages name the user's file and lines.
std::string kernel_source(const Pattern& pattern, Type element);
// Its build log, with those places also from NVIDIA's compiler, which ignores #line.
std::string with_users_lines(const std::string& log, const Pattern& pattern);

}  // namespace clocl::blocks
