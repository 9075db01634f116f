// The walk over the syntax tree that gathers Facts. facts.cpp has its statements, collect_expressions.cpp and
// collect_calls.cpp the rest.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <map>

#include "offloader/frontends/c/host/facts.h"
#include "offloader/frontends/c/host/library.h"

namespace clocl::frontends::c::host {

class Collector {
 public:
  // `function` is null for a global's initialiser. `in_place`: the facts are for notices in this very function, so its
  // index expressions and captured variables can be named.
  Collector(const Symbols& symbols, const clang::FunctionDecl* function, Facts& facts, bool in_place = false,
            const clang::Stmt* earlier = nullptr)
      : symbols_(symbols), function_(function), facts_(facts), in_place_(in_place), earlier_(earlier) {}

  void visit(const clang::Stmt* statement);
  void declare(const clang::VarDecl& variable);
  void end_scope(const clang::VarDecl& variable);
  void construct_members(const clang::CXXConstructorDecl& constructor);
  void destroy_members(const clang::CXXDestructorDecl& destructor);

 private:
  using Arguments = std::vector<const clang::Expr*>;

  // The arguments of an accessor whose body is being read in place of a call to it.
  struct Frame {
    const clang::FunctionDecl* function;
    Places self;
    std::vector<Places> values;
    std::vector<Step> shifts;  // each argument as an index
  };

  void visit_assembly(const clang::AsmStmt& assembly);
  void visit_array_sizes(clang::QualType type);
  void initialise(const Places& target, clang::QualType type, const clang::Expr* initialiser);
  void initialise_list(const Places& target, const clang::InitListExpr& list);
  void copy_pointers(const Places& source, clang::QualType type);
  void access(const Places& places, bool writes, bool of_pointer = false);
  void write(const Places& places, clang::QualType type);
  void store(const Places& target, const Places& value);
  void escape(const Places& places);
  void do_anything();

  // Where an lvalue is, or what a pointer points to; nothing for other values.
  Places evaluate(const clang::Expr* expression);
  Places evaluate_other(const clang::Expr& expression);
  Places evaluate_name(const clang::ValueDecl& declaration);
  Places evaluate_member(const clang::MemberExpr& member);
  Places evaluate_cast(const clang::CastExpr& cast);
  Places evaluate_unary(const clang::UnaryOperator& unary);
  Places evaluate_binary(const clang::BinaryOperator& binary);
  Places evaluate_lambda(const clang::LambdaExpr& lambda);
  Places load(const clang::Expr& lvalue);
  Places recast(const clang::CastExpr& cast);
  Places self() const;
  Places shift(const Places& pointer, const clang::Expr& amount, bool subtracts);
  Step shift_by(const clang::Expr& amount) const;
  void take_address(const clang::FunctionDecl& function);

  Places evaluate_call(const clang::CallExpr& expression);
  Places evaluate_new(const clang::CXXNewExpr& allocation);
  void construct(const Places& target, const clang::CXXConstructExpr& construction);
  void destroy(const Places& target, clang::QualType type, bool dynamic = false);
  // `call` has its site and `self` already.
  Places invoke(const clang::FunctionDecl& callee, Call call, const Arguments& arguments);
  Places read_accessor(const clang::FunctionDecl& accessor, const Call& call, const Arguments& arguments);
  Places call_library(const clang::FunctionDecl& callee, LibraryRole role, const Call& call,
                      const Arguments& arguments);
  Places touch_arguments(const clang::FunctionDecl& callee, LibraryRole role, const Call& call,
                         const Arguments& arguments);
  Places call_foreign(const Call& call, const Arguments& arguments);
  Call callback(const clang::Expr& function, const Places& data);
  void add_call(Call call);

  const Symbols& symbols_;
  const clang::FunctionDecl* function_;
  Facts& facts_;
  bool in_place_;
  const clang::Stmt* earlier_;
  bool counting_ = true;
  std::vector<Frame> frames_;
  std::set<Access> known_accesses_;
};

Places field_of(const Places& record, const clang::FieldDecl& field);
// The field of a lambda's closure that holds its copy of `variable`.
Step captured_copy(const clang::ValueDecl& variable);

}  // namespace clocl::frontends::c::host
