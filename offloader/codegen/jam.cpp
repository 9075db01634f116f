#include "offloader/codegen/jam.h"

#include <algorithm>

#include "offloader/analysis/polynomial.h"
#include "offloader/analysis/position.h"
#include "offloader/schedule/interval.h"

namespace clocl::codegen {
namespace {

class Jammer {
 public:
  Jammer(Workspace& workspace, const Body& body, std::vector<Copy> copies, bool shares_control)
      : space_(workspace),
        copies_(std::move(copies)),
        shares_control_(shares_control),
        assigned_(ir::assigned_in(body)),
        varying_(assigned_) {
    give_own_variables(space_, body, copies_);
    for (const auto& [id, value] : copies_[0].counters) varying_.insert(id);
  }

  Body run(const Body& body) {
    Body result;
    for (const Stmt& stmt : body) {
      if (shares_control_ && is_uniform(stmt)) {
        Stmt shared = stmt;
        shared.body = run(stmt.body);
        shared.otherwise = run(stmt.otherwise);
        result.push_back(std::move(shared));
      } else if (stmt.kind <= Stmt::Kind::Store && is_harmless(stmt.value)) {
        ir::append(result, with_shared_loads(stmt));
      } else {
        for (const Copy& copy : copies_) ir::append(result, when(copy.wanted, instance({stmt}, copy)));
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

  Body with_shared_loads(const Stmt& stmt) {
    std::vector<SharedLoad> loads;
    Body uses;
    for (const Copy& copy : copies_) {
      Stmt use = instance({stmt}, copy)[0];
      use.value = ir::rewrite(
          use.value, [&](const Expr& part) { return part->op == Op::Load ? share(part, copy.wanted, loads) : part; });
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
  bool shares_control_;
  VariableSet assigned_;
  VariableSet varying_;
};

}  // namespace

Body jam(Workspace& workspace, const Body& body, std::vector<Copy> copies) {
  return Jammer(workspace, body, std::move(copies), true).run(body);
}

Body jam_straight(Workspace& workspace, const Body& body, std::vector<Copy> copies) {
  return Jammer(workspace, body, std::move(copies), false).run(body);
}

void give_own_variables(Workspace& workspace, const Body& body, std::vector<Copy>& copies) {
  const VariableSet assigned = ir::assigned_in(body);
  for (Copy& copy : copies) {
    for (const VariableId id : assigned) {
      if (workspace.accumulators.contains(id) || copy.counters.contains(id)) continue;
      const ir::Variable shared = workspace.nest.variables[id];
      copy.counters[id] = workspace.add(shared.name, shared.type);
    }
  }
}

Body instance(const Body& body, const Copy& copy) {
  Body own = ir::substitute(body, copy.counters);
  ir::edit_statements(own, [&](Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Assign && copy.counters.contains(stmt.id)) stmt.id = copy.counters.at(stmt.id)->id;
  });
  return own;
}

}  // namespace clocl::codegen
