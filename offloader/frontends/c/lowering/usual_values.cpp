#include "offloader/frontends/c/lowering/usual_values.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

namespace clocl::frontends::c::lowering {
namespace {

const clang::VarDecl* integer_named_by(const clang::Stmt* stmt) {
  const auto* expr = llvm::dyn_cast<clang::Expr>(stmt);
  const auto* name = expr != nullptr ? llvm::dyn_cast<clang::DeclRefExpr>(expr->IgnoreParens()) : nullptr;
  const auto* variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable != nullptr && variable->getType()->isIntegerType() ? variable : nullptr;
}

std::optional<int64_t> combine_sizes(clang::BinaryOperatorKind kind, int64_t left, int64_t right) {
  int64_t result = 0;
  const bool known = (kind == clang::BO_Add && !__builtin_add_overflow(left, right, &result)) ||
                     (kind == clang::BO_Sub && !__builtin_sub_overflow(left, right, &result)) ||
                     (kind == clang::BO_Mul && !__builtin_mul_overflow(left, right, &result));
  if (known) return result;
  return kind == clang::BO_Div && right > 0 ? std::optional(left / right) : std::nullopt;
}

}  // namespace

UsualValues::Variable& UsualValues::entry(const clang::VarDecl& variable) {
  if (variable.isFileVarDecl() && variable.isExternallyVisible()) return external_[variable.getQualifiedNameAsString()];
  return internal_[variable.getCanonicalDecl()];
}

void UsualValues::add(const clang::Decl& declaration) {
  const clang::ASTContext& context = declaration.getASTContext();
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) visit(function->getBody(), context);
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  if (variable != nullptr && variable->hasInit() && variable->getType()->isIntegerType()) {
    entry(*variable).sources.push_back({variable->getInit(), &context});
  }
}

void UsualValues::visit(const clang::Stmt* stmt, const clang::ASTContext& context) {
  if (stmt == nullptr) return;
  if (const clang::VarDecl* variable = integer_named_by(stmt)) {
    if (!variable->getType().isConstQualified()) entry(*variable).sources.push_back({});
    return;
  }
  const auto* cast = llvm::dyn_cast<clang::ImplicitCastExpr>(stmt);
  if (cast != nullptr && cast->getCastKind() == clang::CK_LValueToRValue &&
      integer_named_by(cast->getSubExpr()) != nullptr) {
    return;
  }
  if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(stmt);
      binary != nullptr && binary->getOpcode() == clang::BO_Assign) {
    if (const clang::VarDecl* variable = integer_named_by(binary->getLHS())) {
      entry(*variable).sources.push_back({binary->getRHS(), &context});
      return visit(binary->getRHS(), context);
    }
  }
  if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      if (llvm::isa<clang::VarDecl>(declaration)) add(*declaration);
    }
  }
  const auto* call = llvm::dyn_cast<clang::CallExpr>(stmt);
  if (call != nullptr && call->getDirectCallee() != nullptr && !llvm::isa<clang::CXXOperatorCallExpr>(call)) {
    const clang::FunctionDecl* callee = units_.definition_of(*call->getDirectCallee());
    for (unsigned at = 0; callee != nullptr && at < std::min(call->getNumArgs(), callee->getNumParams()); ++at) {
      entry(*callee->getParamDecl(at)).sources.push_back({call->getArg(at), &context});
    }
  }
  for (const clang::Stmt* child : stmt->children()) visit(child, context);
}

std::optional<int64_t> UsualValues::of(const clang::VarDecl& declaration) {
  Variable& variable = entry(declaration);
  if (std::exchange(variable.asked, true)) return variable.value;  // nothing, if it depends on itself
  std::optional<int64_t> common;
  for (const Source& source : variable.sources) {
    const std::optional<int64_t> value = source.expr != nullptr ? of(*source.expr, *source.context) : std::nullopt;
    if (!value || common.value_or(*value) != *value) return std::nullopt;
    common = value;
  }
  return variable.value = common;
}

std::optional<int64_t> UsualValues::of(const clang::Expr& expr, const clang::ASTContext& context) {
  if (expr.isValueDependent() || !expr.getType()->isIntegerType()) return std::nullopt;
  if (clang::Expr::EvalResult result; expr.EvaluateAsInt(result, context)) return result.Val.getInt().tryExtValue();
  const clang::Expr* bare = expr.IgnoreParenCasts();
  if (const clang::VarDecl* variable = integer_named_by(bare)) return of(*variable);
  const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(bare);
  const std::optional<int64_t> left = binary != nullptr ? of(*binary->getLHS(), context) : std::nullopt;
  const std::optional<int64_t> right = left ? of(*binary->getRHS(), context) : std::nullopt;
  return left && right ? combine_sizes(binary->getOpcode(), *left, *right) : std::nullopt;
}

}  // namespace clocl::frontends::c::lowering
