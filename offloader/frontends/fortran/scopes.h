// What the names of a Fortran file mean, as far as its loops need to know.
#pragma once

#include <map>

#include "offloader/frontends/fortran/syntax.h"
#include "offloader/ir/type.h"

namespace clocl::frontends::fortran {

struct Scope;

struct Symbol {
  const Scope* owner = nullptr;
  const Syntax* type = nullptr;       // its DeclarationTypeSpec; null if it is typed implicitly
  const Scope* components = nullptr;  // of a derived type's definition
  size_t rank = 0;
  const Syntax* value = nullptr;    // of a parameter
  std::optional<int64_t> constant;  // of an integer parameter
  bool dummy = false;               // or a function's result
  bool common = false, equivalenced = false, pointer = false, target = false, procedure = false, is_volatile = false;
  bool allocatable = false;
  std::string block;   // the name of its common block
  bool alias = false;  // an associate name or a Cray pointee, which may be any other variable
};

struct Scope {
  struct Use {
    std::string module;
    bool only = false;
    std::map<std::string, std::string> names;  // the module's name, by ours
    bool is_parent = false;                    // of a submodule, which also sees what is private
  };
  const ParseTree* tree = nullptr;
  const Syntax* syntax = nullptr;
  const Scope* host = nullptr;
  std::map<std::string, Symbol> symbols;
  std::vector<Use> uses;
  std::map<char, const Syntax*> implicit_types;
  bool implicit_none = false;
  std::map<std::string, bool> is_private;  // of a module: by name, and under "" for all other names

  bool hides(const std::string& name) const {
    const auto said = is_private.contains(name) ? is_private.find(name) : is_private.find("");
    return said != is_private.end() && said->second;
  }
};

struct Meaning {
  const Symbol* symbol = nullptr;  // null if it is not declared
  std::string unseen_module;       // then, a module that may declare it
};

inline std::string may_come_from(const std::string& name, const std::string& unseen_module) {
  return "`" + name + "` may come from the module `" + unseen_module + "`; name its source with --module FILE";
}

struct TypeOf {
  std::optional<ir::Type> scalar;     // absent for characters and derived types. A complex number is an F64.
  const Scope* components = nullptr;  // of a derived type whose definition is known
  std::string spelling;               // as in a declaration
  const Syntax* kind = nullptr;       // of an integer that is declared, with the scope in which that stands
  const Scope* scope = nullptr;
};

class Scopes {
 public:
  // The tree must be simplified, and outlive this. A module must come before the constants that use it.
  void add(const ParseTree& tree) { add(tree.program, tree, nullptr); }

  // Null unless it is a program unit, or a construct with names of its own.
  const Scope* opened_by(const Syntax& syntax) const;
  Meaning look_up(const std::string& name, const Scope& scope) const;
  // `symbol` may be null. The spelling is empty if it has no type.
  TypeOf type_of(const std::string& name, const Symbol* symbol, const Scope& scope) const;
  // Of an integer. It is 4 if the kind is not known.
  int64_t bytes_of(const TypeOf& type) const {
    return type.kind ? bytes_of_kind(*type.kind, *type.scope) : kUsualBytes;
  }
  // The value of an integer Expr made of literals and parameters.
  std::optional<int64_t> constant(const Syntax& expr, const Scope& scope) const;

 private:
  static constexpr int64_t kUsualBytes = 4;

  void add(const Syntax& syntax, const ParseTree& tree, Scope* scope);
  void declare(const Syntax& statement, Scope& scope);
  void declare_entities(const Syntax& statement, Scope& scope);
  int64_t bytes_of_kind(const Syntax& kind, const Scope& scope, int depth = 0) const;
  Meaning look_up_used(const std::string& name, const Scope& scope, int depth) const;

  std::map<const Syntax*, Scope> scopes_;
  std::map<std::string, const Scope*> modules_;
};

}  // namespace clocl::frontends::fortran
