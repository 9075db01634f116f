#include "offloader/codegen/jam.h"

#include <algorithm>

#include "offloader/analysis/polynomial.h"
#include "offloader/analysis/position.h"
#include "offloader/schedule/band.h"

namespace clocl::codegen {
namespace {

class Jammer {
 public:
  Jammer(Workspace& workspace, const Body& body, std::vector<Copy> copies)
      : space_(workspace), copies_(std::move(copies)), assigned_(ir::assigned_in(body)), varying_(assigned_) {
    for (Copy& copy : copies_) {
      for (const auto& [counter, value] : copy.counters) varying_.insert(counter);
      for (const VariableId id : assigned_) {
        if (!space_.accumulators.contains(id))
          copy.counters[id] = space_.add(space_.nest.variables[id].name, space_.nest.variables[id].type);
      }
    }
  }

  Body run(const Body& body) {
    Body result;
    for (const Stmt& stmt : body) {
      if (is_work_of_the_group(stmt)) {
        result.push_back(stmt);
      } else if (is_uniform(stmt)) {
        Stmt shared = stmt;
        shared.body = run(stmt.body);
        shared.otherwise = run(stmt.otherwise);
        result.push_back(std::move(shared));
      } else if (stmt.kind <= Stmt::Kind::Store && is_harmless(stmt.value)) {
        ir::append(result, with_shared_loads(stmt));
      } else {
        for (const Copy& copy : copies_) ir::append(result, when(copy.wanted, {instance(stmt, copy)}));
      }
    }
    return result;
  }

 private:
  struct SharedLoad {
    Expr load;
    Expr wanted;
    Expr value;
  };

  bool is_work_of_the_group(const Stmt& stmt) const {
    return stmt.kind == Stmt::Kind::Barrier || (stmt.kind == Stmt::Kind::For && space_.group_loops.contains(stmt.id));
  }

  // Exits need no check: they are inside blocks, which are never shared.
  bool is_uniform(const Stmt& stmt) const {
    return (stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::If) &&
           std::ranges::none_of(ir::expressions_of(stmt),
                                [&](const Expr& expr) { return ir::reads_any(expr, varying_); });
  }

  // It can be computed for a copy that is not wanted, once its loads give zero for that.
  bool is_harmless(const Expr& value) const {
    return !schedule::may_trap(value) && !ir::any_part(value, [&](const Expr& part) {
      if (analysis::is_lazy(part)) return ir::reads_memory(part);
      return part->op == Op::Load &&
             (ir::reads_any(part, assigned_) || std::ranges::any_of(part->operands, ir::reads_memory));
    });
  }

  static Stmt instance(const Stmt& stmt, const Copy& copy) {
    Body body = ir::substitute(Body{stmt}, copy.counters);
    ir::edit_statements(body, [&](Stmt& part) {
      if (part.kind == Stmt::Kind::Assign && copy.counters.contains(part.id)) part.id = copy.counters.at(part.id)->id;
    });
    return body[0];
  }

  Body with_shared_loads(const Stmt& stmt) {
    std::vector<SharedLoad> loads;
    Body uses;
    for (const Copy& copy : copies_) {
      Stmt use = instance(stmt, copy);
      use.value = ir::rewrite(use.value, [&](const Expr& part) {
        if (part->op != Op::Load) return part;
        return share(part, space_.group_arrays.contains(part->id) ? always_ : copy.wanted, loads);
      });
      const bool visible = stmt.kind == Stmt::Kind::Store || space_.accumulators.contains(stmt.id);
      ir::append(uses, when(visible ? copy.wanted : ir::boolean(true), {std::move(use)}));
    }
    Body result;
    for (const SharedLoad& shared : loads) {
      result.push_back(ir::assign(shared.value->id,
                                  ir::select(shared.wanted, shared.load, ir::cast(shared.load->type, ir::integer(0)))));
    }
    ir::append(result, std::move(uses));
    return result;
  }

  Expr share(const Expr& part, const Expr& wanted, std::vector<SharedLoad>& loads) {
    std::vector<Expr> indices;
    std::ranges::transform(part->operands, std::back_inserter(indices), analysis::collect_terms);
    const Expr load = ir::with_operands(part, std::move(indices));
    const auto known =
        std::ranges::find_if(loads, [&](const SharedLoad& other) { return ir::equal(other.load, load); });
    if (known == loads.end()) {
      return loads
          .emplace_back(SharedLoad{load, wanted, space_.add(space_.nest.arrays[load->id].name + "_value", load->type)})
          .value;
    }
    if (!ir::any_part(known->wanted, [&](const Expr& term) { return term == wanted; })) {
      known->wanted = ir::binary(Op::Or, known->wanted, wanted);
    }
    return known->value;
  }

  Workspace& space_;
  std::vector<Copy> copies_;
  VariableSet assigned_;
  VariableSet varying_;
  Expr always_ = ir::boolean(true);
};

}  // namespace

Body jam(Workspace& workspace, const Body& body, std::vector<Copy> copies) {
  return Jammer(workspace, body, std::move(copies)).run(body);
}

}  // namespace clocl::codegen
