#include "offloader/frontends/c/host/announce.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/Stmt.h>
#include <fmt/format.h>

#include <algorithm>

#include "offloader/frontends/c/host/notices.h"

namespace clocl::frontends::c::host {
namespace {

bool has_goto_label(const clang::Stmt* node) {
  return node != nullptr &&
         (llvm::isa<clang::LabelStmt>(node) || std::ranges::any_of(node->children(), has_goto_label));
}

class LocalAnnouncer {
 public:
  LocalAnnouncer(const Subject& subject, const Roles& roles, const Function& function, Insertions& insertions)
      : subject_(subject), roles_(roles), function_(function), insertions_(insertions) {}

  void visit(const clang::Stmt* node) {
    if (node == nullptr || llvm::isa<clang::Expr>(node) || roles_.is_sealed(function_, *node)) return;
    if (const auto* block = llvm::dyn_cast<clang::CompoundStmt>(node)) {
      for (const auto* each = block->body_begin(); each != block->body_end(); ++each) {
        const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(*each);
        if (declarations == nullptr) continue;
        for (const clang::Decl* declaration : declarations->decls()) {
          const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
          if (variable != nullptr && !variable->hasExternalStorage() && roles_.may_stay_on_device(variable)) {
            announce(*variable, *declarations, {each + 1, block->body_end()});
          }
        }
      }
    }
    for (const clang::Stmt* child : node->children()) visit(child);
  }

 private:
  void announce(const clang::VarDecl& variable, const clang::DeclStmt& declarations,
                const std::vector<const clang::Stmt*>& scope) {
    // No jump may pass a variable that has a cleanup, and a `threadprivate` must come before any use.
    const auto can_be_jumped_to = [](const clang::Stmt* statement) {
      return llvm::isa<clang::SwitchCase>(statement) || has_goto_label(statement);
    };
    const bool is_static = variable.isStaticLocal();
    if (is_static ? subject_.openmp : std::ranges::any_of(scope, can_be_jumped_to) && !opens_function(declarations)) {
      return;
    }
    const auto span = subject_.text_of(variable).after(declarations.getEndLoc());
    if (!span || variable.getStorageClass() == clang::SC_Register ||
        !roles_.leads_to_nests(collect_statements(subject_.graph.symbols(), *function_.declaration, scope))) {
      return;
    }
    insertions_.insert(
        {*span, Insertion::Layer::Suffix,
         fmt::format(" CLOCL_{}_OBJECT({});", is_static ? "STATIC" : "STACK", variable.getNameAsString())});
  }

  // Whether only declarations come before these.
  bool opens_function(const clang::DeclStmt& declarations) const {
    for (const clang::Stmt* statement : function_.declaration->getBody()->children()) {
      if (statement == &declarations) return true;
      if (!llvm::isa<clang::DeclStmt>(statement)) break;
    }
    return false;
  }

  const Subject& subject_;
  const Roles& roles_;
  const Function& function_;
  Insertions& insertions_;
};

}  // namespace

Insertions announce_local_arrays(const Subject& subject, const Roles& roles) {
  // What is right for one instance of a template may not be for another, so all must agree.
  std::map<Insertion, size_t> votes;
  Insertions insertions;
  for (const Function& function : subject.graph.functions()) {
    if (!roles.leads_to_nests(function) || !is_patchable(function)) continue;
    Insertions wanted;
    LocalAnnouncer(subject, roles, function, wanted).visit(function.declaration->getBody());
    for (const Insertion& each : wanted) {
      if (++votes[each] == subject.twins_of(function).size()) insertions.insert(each);
    }
  }
  return insertions;
}

std::vector<std::string> announce_global_arrays(const Subject& subject, const Roles& roles, size_t unit) {
  const Symbols& symbols = subject.graph.symbols();
  std::vector<std::string> lines;
  for (const clang::VarDecl* variable : symbols.variable_definitions()) {
    const std::string name = global_name(*variable);
    if (symbols.unit_of(*variable) == unit && !name.empty() && !variable->getType()->isIncompleteType() &&
        roles.may_stay_on_device(symbols.identity(*variable))) {
      lines.push_back(fmt::format("  CLOCL_STATIC_OBJECT({});", name));
    }
  }
  if (lines.empty()) return {};
  lines.insert(lines.begin(),
               {"", fmt::format("__attribute__((__constructor__(101))) static void clocl_announce_{}(void) {{", unit)});
  lines.emplace_back("}");
  return lines;
}

}  // namespace clocl::frontends::c::host
