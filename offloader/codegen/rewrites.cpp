#include "offloader/codegen/rewrites.h"

#include "offloader/analysis/reductions.h"

namespace clocl::codegen {
namespace {

Expr fused(const Expr& sum) {
  if (!ir::is_float(sum->type) || (sum->op != Op::Add && sum->op != Op::Sub)) return sum;
  const Expr& left = sum->operands[0];
  const Expr& right = sum->operands[1];
  const auto with_sign = [&](const Expr& term) { return sum->op == Op::Sub ? ir::unary(Op::Neg, term) : term; };
  if (left->op == Op::Mul) return ir::call("fma", {left->operands[0], left->operands[1], with_sign(right)});
  if (right->op == Op::Mul) return ir::call("fma", {with_sign(right->operands[0]), right->operands[1], left});
  return sum;
}

Expr offset_of(const ir::Array& array, const std::vector<Expr>& indices) {
  Expr offset = ir::integer(0);
  for (size_t d = 0; d < indices.size(); ++d) offset = offset + ir::cast(Type::I64, indices[d]) * array.strides[d];
  return offset;
}

void rewrite_everywhere(Body& body, const std::function<Expr(const Expr&)>& change) {
  ir::edit_statements(body, [&](Stmt& stmt) {
    ir::replace_expressions(stmt, [&](const Expr& expr) { return ir::rewrite(expr, change); });
  });
}

}  // namespace

bool accumulates_product(const Stmt& stmt) {
  if (stmt.kind != Stmt::Kind::Assign && stmt.kind != Stmt::Kind::Store) return false;
  if (fused(stmt.value) == stmt.value) return false;
  const Op reads_target = stmt.kind == Stmt::Kind::Assign ? Op::Variable : Op::Load;
  return std::ranges::any_of(stmt.value->operands,
                             [&](const Expr& term) { return term->op == reads_target && term->id == stmt.id; });
}

void fuse_multiply_add(Body& body, const SourceLines& unfused, const VariableSet& sums) {
  const auto fuse = [&](const Expr& expr) {
    return ir::rewrite(expr, [&](const Expr& part) { return ir::reads_any(part, sums) ? part : fused(part); });
  };
  ir::edit_statements(body, [&](Stmt& stmt) {
    if (unfused.contains({stmt.origin.file, stmt.origin.line}) && accumulates_product(stmt)) {
      stmt.value = ir::binary(stmt.value->op, fuse(stmt.value->operands[0]), fuse(stmt.value->operands[1]));
    } else {
      ir::replace_expressions(stmt, fuse);
    }
  });
}

Expr with_multiply_adds_fused(const Expr& expr) { return ir::rewrite(expr, fused); }

Body without_certain_branches(Body body) {
  Body result;
  for (Stmt& stmt : body) {
    stmt.body = without_certain_branches(std::move(stmt.body));
    stmt.otherwise = without_certain_branches(std::move(stmt.otherwise));
    if (stmt.kind == Stmt::Kind::If && ir::constant_of(stmt.value) == 1) {
      ir::append(result, std::move(stmt.body));
    } else {
      result.push_back(std::move(stmt));
    }
  }
  return result;
}

void flatten_indices(const Nest& nest, Body& body) {
  rewrite_everywhere(body, [&](const Expr& part) {
    return part->op == Op::Load ? ir::load(part->id, part->type, {offset_of(nest.arrays[part->id], part->operands)})
                                : part;
  });
  ir::edit_statements(body, [&](Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Store) stmt.indices = {offset_of(nest.arrays[stmt.id], stmt.indices)};
  });
}

Type increment_type(Type element) {
  return ir::is_float(element) ? element : ir::size_of(element) == 8 ? Type::U64 : Type::U32;
}

void keep_only_increments(const Nest& nest, ArrayId array, Body& body) {
  const Type element = nest.arrays[array].element;
  const Type type = increment_type(element);
  ir::edit_statements(body, [&](Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Store || stmt.id != array) return;
    const analysis::Fold fold = analysis::match_fold(stmt.value, ir::load(array, element, stmt.indices)).value();
    stmt.value = nullptr;
    for (const auto& term : fold.terms) {
      const Expr part = term.subtracted ? ir::unary(Op::Neg, ir::cast(type, term.value)) : ir::cast(type, term.value);
      stmt.value = stmt.value ? stmt.value + part : part;
    }
  });
}

}  // namespace clocl::codegen
