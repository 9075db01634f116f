// A kernel's parameters, the arguments that the host gives them, and the declarations before its body.
#pragma once

#include <fmt/format.h>

#include "offloader/codegen/resources.h"
#include "offloader/codegen/syntax.h"

namespace clocl::codegen {

struct Heading {
  explicit Heading(const Nest& nest) : nest(nest), names(nest) {}

  void add_parameter(std::string declaration, launch::Argument argument) {
    parameters.push_back(std::move(declaration));
    arguments.push_back(std::move(argument));
  }

  // These two do nothing for a variable that is declared already.
  void pass(VariableId id, launch::Argument argument) {
    if (!declared.insert(id).second) return;
    add_parameter(stored_type_name(nest.variables[id].type) + " " + names.variable(id), std::move(argument));
  }
  void declare(VariableId id, const std::string& value) {
    if (!declared.insert(id).second) return;
    prologue += fmt::format("  {} {} = {};\n", type_name(nest.variables[id].type), names.variable(id), value);
  }

  const Nest& nest;
  Names names;
  std::vector<std::string> parameters;
  std::vector<launch::Argument> arguments;
  std::string prologue;
  VariableSet declared;
  std::vector<launch::Step> preparations;  // to run before each launch
};

}  // namespace clocl::codegen
