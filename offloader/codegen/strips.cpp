#include "offloader/codegen/strips.h"

#include <utility>

#include "offloader/analysis/liveness.h"
#include "offloader/schedule/locality.h"

namespace clocl::codegen {
namespace {

class StripWriter {
 public:
  StripWriter(Workspace& workspace, const Stmt& loop)
      : space_(workspace),
        loop_(loop),
        varying_(ir::assigned_in(loop.body)),
        start_(workspace.add(workspace.nest.variables[loop.id].name + "_strip", Type::I64)),
        lane_(workspace.add("lane", Type::I64)) {
    varying_.insert(loop.id);
    space_.independent_loops.insert(lane_->id);
  }

  Stmt write() {
    Body body;
    lanes_ = space_.compute(body, "lanes", ir::binary(Op::Min, loop_.limit - start_, ir::integer(space_.shape.strip)));
    Body inside = widen(loop_.body);
    for (const VariableId id : crossing_) {
      if (!space_.accumulators.contains(id) && id != loop_.id && varying_.contains(id)) keep_in_array(id, inside);
    }
    ir::append(body, ir::substitute(std::move(inside), {{loop_.id, start_ + lane_}}));
    return ir::for_loop(start_->id, loop_.value, loop_.limit, space_.shape.strip, std::move(body));
  }

 private:
  Body widen(const Body& body) {
    Body result;
    Body pending;
    const auto flush = [&] {
      if (pending.empty()) return;
      crossing_.merge(analysis::exposed_in(pending));
      result.push_back(ir::for_loop(lane_->id, ir::integer(0), lanes_, 1, std::exchange(pending, {})));
    };
    for (const Stmt& stmt : body) {
      if (!schedule::is_common_control(stmt, varying_)) {
        pending.push_back(stmt);
        continue;
      }
      flush();
      Stmt& common = result.emplace_back(stmt);
      common.body = widen(stmt.body);
      common.otherwise = widen(stmt.otherwise);
    }
    flush();
    return result;
  }

  void keep_in_array(VariableId id, Body& body) {
    const ir::Variable variable = space_.nest.variables[id];
    const ArrayId array = space_.add_private_array(variable.name, variable.type, space_.shape.strip);
    body = ir::substitute(std::move(body), {{id, ir::load(array, variable.type, {lane_})}});
    ir::edit_statements(body, [&](Stmt& stmt) {
      if (stmt.kind == Stmt::Kind::Assign && stmt.id == id) stmt = ir::store(array, {lane_}, stmt.value);
    });
  }

  Workspace& space_;
  const Stmt& loop_;
  VariableSet varying_;
  VariableSet crossing_;  // from one loop over the lanes to another
  Expr start_;
  Expr lane_;
  Expr lanes_;
};

}  // namespace

Stmt run_in_strips(Workspace& workspace, const Stmt& loop) { return StripWriter(workspace, loop).write(); }

}  // namespace clocl::codegen
