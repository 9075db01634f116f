#include "offloader/blocks/kernel_interface.h"

#include <fmt/format.h>

#include <regex>

#include "offloader/ir/spelling.h"

namespace clocl::blocks {
namespace {

// Comes before a pattern's own kernels. An operand is passed to them as to a built-in kernel. No macro hands `x` to
// another, which would expand it: some drivers define `sign`, `step` and the like as macros.
constexpr std::string_view kPrelude = R"(#define CELL(x) global char* x##_memory, long x##_at
#define VECTOR(x) global char* x##_memory, long x##_at, long x##_0
#define MATRIX(x) global char* x##_memory, long x##_at, long x##_0, long x##_1
#define GRID(x) global char* x##_memory, long x##_at, long x##_0, long x##_1, long x##_2
#define GRIDS(x) global char* x##_memory, long x##_at, long x##_0, long x##_1, long x##_2, long x##_3
#define GIVEN(x) (x##_memory != 0)
#define AT0(T, x) ((global T*)(x##_memory + x##_at))[0]
#define AT1(T, x, i) ((global T*)(x##_memory + x##_at))[(i) * x##_0]
#define AT2(T, x, i, j) ((global T*)(x##_memory + x##_at))[(i) * x##_0 + (j) * x##_1]
#define AT3(T, x, i, j, k) ((global T*)(x##_memory + x##_at))[(i) * x##_0 + (j) * x##_1 + (k) * x##_2]
#define AT4(T, x, i, j, k, l) \
  ((global T*)(x##_memory + x##_at))[(i) * x##_0 + (j) * x##_1 + (k) * x##_2 + (l) * x##_3]
)";

}  // namespace

Passed passed_as(const Recipe& recipe, const Step::Argument& argument, Type element) {
  if (argument.operand >= 0) {
    const Operand& operand = recipe.operands[argument.operand];
    return {operand.type.value_or(element), operand.extents.size() - (argument.value ? 1 : 0)};
  }
  if (!argument.value) return {Type::I32, 0};
  if (argument.value->type == Type::I64) return {Type::I64};
  return {element == Type::F32 ? Type::F32 : Type::F64};
}

std::string kernel_name(const Step& step, Type element) {
  return step.is_built_in() ? fmt::format("{}_{}", step.kernel, name_of(element)) : step.kernel;
}

std::string kernel_source(const Pattern& pattern, Type element) {
  std::string file = pattern.kernel_file;
  std::ranges::replace(file, '\\', '/');  // A backslash would start an escape.
  return fmt::format("typedef {} element;\n{}#line 1 \"{}\"\n{}", ir::opencl_name(element), kPrelude, file,
                     pattern.kernels);
}

std::string with_users_lines(const std::string& log, const Pattern& pattern) {
  const auto added_lines = std::ranges::count(kPrelude, '\n') + 2;
  const std::regex place("<kernel>:([0-9]{1,9})");
  std::string located;
  auto rest = log.begin();
  for (std::smatch found; std::regex_search(rest, log.end(), found, place); rest = found[0].second) {
    const auto line = std::stol(found[1]) - added_lines;
    located += found.prefix().str() + (line > 0 ? fmt::format("{}:{}", pattern.kernel_file, line) : found.str());
  }
  return located.append(rest, log.end());
}

}  // namespace clocl::blocks
