#include "offloader/analysis/work.h"

namespace clocl::analysis {
namespace {

constexpr int64_t kPartsPerStatement = 16;
constexpr int64_t kPartsPerCall = 8 * kPartsPerStatement;

int64_t own_work(const Stmt& stmt) {
  int64_t parts = kPartsPerStatement;
  for (const Expr& expr : ir::expressions_of(stmt)) {
    ir::visit_parts(expr, [&](const Expr& part) { parts += part->op == Op::Call ? kPartsPerCall : 1; });
  }
  return parts / kPartsPerStatement;
}

// Each loop is taken to do in every iteration what it does in its `middle` one, and a branch to take both its arms.
Expr work_of(const Body& body, ir::Substitution middle, const Affine& affine) {
  int64_t fixed = 0;
  Expr varying = ir::integer(0);
  for (const Stmt& stmt : body) {
    if (stmt.kind == Stmt::Kind::While) return nullptr;
    Expr trips = ir::integer(1);
    if (stmt.kind == Stmt::Kind::For) {
      const Expr first = ir::substitute(stmt.value, middle);
      const Expr limit = ir::substitute(stmt.limit, middle);
      if (!affine.is_invariant(first) || !affine.is_invariant(limit)) return nullptr;
      trips = ir::binary(Op::Max, limit - first, ir::integer(0));
      middle[stmt.id] = ir::binary(Op::FloorDiv, first + limit, ir::integer(2));
    }
    fixed += own_work(stmt);
    for (const Body* inside : {&stmt.body, &stmt.otherwise}) {
      const Expr work = work_of(*inside, middle, affine);
      if (!work) return nullptr;
      if (!inside->empty()) varying = varying + trips * work;
    }
  }
  return varying + ir::integer(fixed);
}

}  // namespace

Expr estimate_work(const Nest& nest, const Affine& affine) { return work_of(nest.body, {}, affine); }

}  // namespace clocl::analysis
