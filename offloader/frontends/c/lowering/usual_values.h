// Finds the value that a size has in the program as it stands: a constant that reaches it through every assignment and
// every call. It is a guess, since pointers and code without source are not followed, and runs test it.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>

#include <optional>
#include <unordered_map>

#include "offloader/frontends/c/parsed_program.h"

namespace clocl::frontends::c::lowering {

class UsualValues {
 public:
  explicit UsualValues(const TranslationUnits& units) : units_(units) {}

  // Each of the user's functions and global variables must have been added before a value is asked for.
  void add(const clang::Decl& declaration);

  std::optional<int64_t> of(const clang::Expr& expr, const clang::ASTContext& context);

 private:
  struct Source {
    const clang::Expr* expr;  // null for a change that cannot be followed
    const clang::ASTContext* context;
  };
  struct Variable {
    std::vector<Source> sources;
    bool asked = false;
    std::optional<int64_t> value;
  };

  Variable& entry(const clang::VarDecl& variable);
  void visit(const clang::Stmt* stmt, const clang::ASTContext& context);
  std::optional<int64_t> of(const clang::VarDecl& declaration);

  const TranslationUnits& units_;
  std::unordered_map<const clang::VarDecl*, Variable> internal_;
  std::unordered_map<std::string, Variable> external_;  // by name
};

}  // namespace clocl::frontends::c::lowering
