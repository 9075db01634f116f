// The words of OpenCL C: types, literals and identifiers.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::codegen {

std::string type_name(Type type);
// As an argument or in memory, where OpenCL has no bool.
std::string stored_type_name(Type type);
std::string literal(const Expr& constant);

// Gives the user's variables and arrays distinct identifiers that resemble their names. Each is one letter or ends in
// an underscore, so none is a keyword, a built-in or a name that the generator uses itself.
class Names {
 public:
  explicit Names(const Nest& nest) : nest_(nest) {}

  const std::string& variable(VariableId id);
  const std::string& array(ArrayId id);
  // For something that belongs to an array, such as its "buffer".
  std::string part_of(ArrayId id, std::string_view part);

 private:
  std::string fresh(const std::string& wish);

  const Nest& nest_;
  std::map<VariableId, std::string> variables_;
  std::map<ArrayId, std::string> arrays_;
  std::set<std::string> taken_;
};

}  // namespace clocl::codegen
