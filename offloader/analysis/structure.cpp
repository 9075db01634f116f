#include "offloader/analysis/structure.h"

#include "offloader/analysis/liveness.h"

namespace clocl::analysis {
namespace {

bool ends_by_exit(const Body& body, ir::LabelId label) {
  return !body.empty() && body.back().kind == Stmt::Kind::Exit && body.back().id == label;
}

// `body` is the last thing that block `label` does, so an exit at its end is no jump at all.
void drop_final_exits(Body& body, ir::LabelId label) {
  for (size_t position = 0; position < body.size(); ++position) {
    Stmt& stmt = body[position];
    const auto rest = body.begin() + static_cast<ptrdiff_t>(position) + 1;
    if (stmt.kind == Stmt::Kind::Exit && stmt.id == label) {
      body.erase(rest - 1, body.end());
      break;
    }
    if (stmt.kind == Stmt::Kind::If && (ends_by_exit(stmt.body, label) || ends_by_exit(stmt.otherwise, label))) {
      ir::append(ends_by_exit(stmt.body, label) ? stmt.otherwise : stmt.body, Body(rest, body.end()));
      body.erase(rest, body.end());
    }
  }
  if (!body.empty() && (body.back().kind == Stmt::Kind::If || body.back().kind == Stmt::Kind::Block)) {
    drop_final_exits(body.back().body, label);
    drop_final_exits(body.back().otherwise, label);
  }
}

bool is_exited(const Stmt& block) {
  bool exited = false;
  ir::visit_statements(block.body,
                       [&](const Stmt& stmt) { exited |= stmt.kind == Stmt::Kind::Exit && stmt.id == block.id; });
  return exited;
}

bool is_one_assignment(const Body& body) { return body.size() == 1 && body[0].kind == Stmt::Kind::Assign; }

Body without_needless_blocks(Body body) {
  Body result;
  for (Stmt& stmt : body) {
    stmt.body = without_needless_blocks(std::move(stmt.body));
    stmt.otherwise = without_needless_blocks(std::move(stmt.otherwise));
    if (stmt.kind == Stmt::Kind::Block) drop_final_exits(stmt.body, stmt.id);
    if (stmt.kind == Stmt::Kind::Block && !is_exited(stmt)) {
      ir::append(result, std::move(stmt.body));
    } else if (stmt.kind == Stmt::Kind::If && stmt.value->op == Op::Constant) {
      ir::append(result, std::move(stmt.value->integer != 0 ? stmt.body : stmt.otherwise));
    } else {
      result.push_back(std::move(stmt));
    }
  }
  return result;
}

void fill_first_arm(Stmt& branch) {
  if (!branch.body.empty()) return;
  branch.value = branch.value->op == Op::Not ? branch.value->operands[0] : ir::unary(Op::Not, branch.value);
  std::swap(branch.body, branch.otherwise);
}

void expose_update(Stmt& stmt) {
  if (stmt.kind != Stmt::Kind::Assign || stmt.value->op != Op::Select) return;
  const std::vector<Expr> operands = stmt.value->operands;
  if (!ir::reads(operands[1], stmt.id) && !ir::reads(operands[2], stmt.id)) return;
  const auto arm = [&](const Expr& value) {
    if (ir::is_variable(value, stmt.id)) return Body{};
    Body body = {ir::assign(stmt.id, value, stmt.origin)};
    expose_update(body[0]);
    return body;
  };
  stmt = ir::branch(operands[0], arm(operands[1]), arm(operands[2]), stmt.origin);
  fill_first_arm(stmt);
}

void tidy_branch(Stmt& stmt) {
  if (stmt.kind != Stmt::Kind::If) return;
  fill_first_arm(stmt);
  if (is_one_assignment(stmt.body) && is_one_assignment(stmt.otherwise) && stmt.body[0].id == stmt.otherwise[0].id) {
    stmt = ir::assign(stmt.body[0].id, ir::select(stmt.value, stmt.body[0].value, stmt.otherwise[0].value),
                      stmt.body[0].origin);
  }
}

Body with_unit_loops(Nest& nest, Body body) {
  Body result;
  for (Stmt& stmt : body) {
    stmt.body = with_unit_loops(nest, std::move(stmt.body));
    stmt.otherwise = with_unit_loops(nest, std::move(stmt.otherwise));
    if (stmt.kind == Stmt::Kind::For) {
      // The user's counter becomes an ordinary variable, which value propagation then removes.
      const ir::Variable old = nest.variables[stmt.id];
      const VariableId counter =
          ir::add_variable(nest, {.name = stmt.step == 1 ? old.name : old.name + "_trip", .type = Type::I64});
      Expr value = ir::value_of(nest, counter);
      if (stmt.step != 1) {
        const VariableId first = ir::add_variable(nest, {.name = old.name + "_first", .type = Type::I64});
        result.push_back(ir::assign(first, stmt.value, stmt.origin));
        const Expr start = ir::value_of(nest, first);
        const Expr stride = ir::integer(std::abs(stmt.step));
        const Expr distance = stmt.step > 0 ? stmt.limit - start : start - stmt.limit;
        stmt.limit = ir::binary(Op::FloorDiv, distance + (stride - ir::integer(1)), stride);
        stmt.value = ir::integer(0);
        value = stmt.step > 0 ? start + value * stride : start - value * stride;
      }
      stmt.body.insert(stmt.body.begin(), ir::assign(stmt.id, ir::exact_cast(old.type, value), stmt.origin));
      stmt.id = counter;
      stmt.step = 1;
    }
    result.push_back(std::move(stmt));
  }
  return result;
}

Body with_merged_copies(const Body& body, const Liveness& liveness) {
  Body result;
  for (const Stmt& stmt : body) {
    Stmt copy = stmt;
    copy.body = with_merged_copies(stmt.body, liveness);
    copy.otherwise = with_merged_copies(stmt.otherwise, liveness);
    const bool writes = stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::Store;
    if (writes && !result.empty() && result.back().kind == Stmt::Kind::Assign) {
      const VariableId temporary = result.back().id;
      const bool indexes = std::ranges::any_of(stmt.indices, [&](const Expr& e) { return ir::reads(e, temporary); });
      if (ir::is_variable(stmt.value, temporary) && !indexes && !liveness.after(stmt).contains(temporary)) {
        copy.value = result.back().value;
        result.pop_back();
      }
    }
    result.push_back(std::move(copy));
  }
  return result;
}

}  // namespace

void structure_branches(Nest& nest) {
  nest.body = without_needless_blocks(std::move(nest.body));
  ir::edit_statements(nest.body, tidy_branch);
}

void normalise_loops(Nest& nest) { nest.body = with_unit_loops(nest, std::move(nest.body)); }

void expose_updates(Nest& nest) { ir::edit_statements(nest.body, expose_update); }

void merge_copies(Nest& nest) { nest.body = with_merged_copies(nest.body, Liveness(nest)); }

}  // namespace clocl::analysis
