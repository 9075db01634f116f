#include "offloader/driver/identity.h"

#include <fmt/format.h>

#include <charconv>

#include "offloader/process/files.h"

namespace clocl::driver {
namespace {

void add_formula(const launch::Formula& formula, std::string& text) {
  text += fmt::format(" {}:{}", static_cast<int>(formula.op), formula.value);
  for (const launch::Formula& operand : formula.operands) add_formula(operand, text);
}

// The steps that are no numbered kernel's go into `rest`.
void describe_steps(const std::vector<launch::Step>& steps, std::map<int, std::string>& kernels, std::string& rest) {
  for (const launch::Step& step : steps) {
    const std::optional<int> number = kernel_number(step.kernel);
    std::string& text = number ? kernels[*number] : rest;
    text += fmt::format("\n{} {}", step.kernel, fmt::join(step.group_size, " "));
    for (const launch::Formula& groups : step.groups) add_formula(groups, text);
    for (const launch::Argument& argument : step.arguments) add_formula(argument.formula, text);
    add_formula(step.first, text);
    add_formula(step.limit, text);
    describe_steps(step.body, kernels, rest);
  }
}

}  // namespace

std::optional<int> kernel_number(std::string_view name) {
  const size_t mark = name.rfind("_k");
  int number = 0;
  if (mark == std::string_view::npos) return std::nullopt;
  const auto parsed = std::from_chars(name.data() + mark + 2, name.data() + name.size(), number);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

search::Identity identity_of(const launch::Routine& routine) {
  std::map<int, std::string> kernels;
  std::string rest;
  describe_steps(routine.steps, kernels, rest);
  process::Digest whole;
  whole.add(routine.source).add(routine.build_options).add(rest);

  // A kernel's text runs from the blank line above it. The functions that all kernels share are not part of it.
  const std::string_view source = routine.source;
  size_t begin = 0;
  for (size_t head = 0; (head = source.find("void ", head)) != std::string_view::npos; ++head) {
    const std::optional<int> number = kernel_number(source.substr(head, source.find('(', head) - head));
    if (!number || !kernels.contains(*number) || head < begin) continue;
    const size_t end = std::min(source.find("\n}\n", head), source.size());
    if (const size_t blank = source.rfind("\n\n", head); blank != std::string_view::npos)
      begin = std::max(begin, blank);
    kernels[*number] += source.substr(begin, end - begin);
    begin = end;
  }
  search::Identity identity;
  for (const auto& [number, text] : kernels) whole.add(identity.kernels[number] = process::Digest().add(text).text());
  identity.routine = whole.text();
  return identity;
}

}  // namespace clocl::driver
