#include "offloader/codegen/team.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "offloader/codegen/accumulators.h"

namespace clocl::codegen {
namespace {

// The arrays that have been accessed since the last barrier.
struct Traffic {
  ArraySet read;
  ArraySet written;

  static Traffic of(const Body& body) { return {ir::loaded_in(body), ir::stored_in(body)}; }

  void add(const Traffic& more) {
    read.insert(more.read.begin(), more.read.end());
    written.insert(more.written.begin(), more.written.end());
  }

  bool disturbs(const Traffic& next) const {
    const auto meets = [](const ArraySet& one, const ArraySet& other) {
      return std::ranges::any_of(one, [&](ArrayId id) { return other.contains(id); });
    };
    return meets(written, next.read) || meets(written, next.written) || meets(read, next.written);
  }
};

Expr merged(analysis::Reduction::Kind kind, const Expr& left, const Expr& right) {
  using enum analysis::Reduction::Kind;
  if ((kind == Min || kind == Max) && ir::is_float(left->type))
    return ir::call(kind == Min ? "fmin" : "fmax", {left, right});
  const std::map<analysis::Reduction::Kind, Op> operations = {
      {Sum, Op::Add},     {Product, Op::Mul}, {Xor, Op::BitXor}, {BitAnd, Op::BitAnd},
      {BitOr, Op::BitOr}, {Min, Op::Min},     {Max, Op::Max}};
  const Type wide = ir::size_of(left->type) < 4 ? Type::I32 : left->type;
  return ir::cast(left->type, ir::binary(operations.at(kind), ir::cast(wide, left), ir::cast(wide, right)));
}

class TeamWriter {
 public:
  TeamWriter(Workspace& workspace, bool fp64)
      : space_(workspace),
        fp64_(fp64),
        lane_(ir::cast(Type::I64, workspace.item)),
        leads_(ir::binary(Op::Eq, workspace.item, ir::integer(0, Type::U32))) {}

  Body share(const Body& body) {
    Body result;
    for (const Stmt& stmt : body) {
      if (is_team_loop(stmt)) {
        deal_out(stmt, result);
      } else if (holds_team_loop(stmt)) {
        enter(stmt, result);
      } else {
        run_once(stmt, result);
      }
    }
    return result;
  }

 private:
  bool is_team_loop(const Stmt& stmt) const {
    return stmt.kind == Stmt::Kind::For && space_.kernel.team_loops.contains(stmt.id);
  }

  bool holds_team_loop(const Stmt& scope) const {
    bool found = false;
    ir::visit_statements(scope, [&](const Stmt& stmt) { found |= is_team_loop(stmt); });
    return found;
  }

  void synchronise(Body& out) {
    out.push_back(ir::barrier());
    pending_ = {};
  }

  void expect(const Traffic& next, Body& out) {
    if (pending_.disturbs(next)) synchronise(out);
    pending_.add(next);
  }

  void emit(const Body& statements, Body& out) {
    expect(Traffic::of(statements), out);
    ir::append(out, statements);
  }

  void enter(const Stmt& stmt, Body& out) {
    Stmt shared = stmt;
    shared.body.clear();
    shared.otherwise.clear();
    expect(Traffic::of({shared}), out);
    const Traffic before = pending_;
    shared.body = share(stmt.body);
    if (stmt.kind != Stmt::Kind::If && pending_.disturbs(Traffic::of({shared}))) synchronise(shared.body);
    const Traffic after_body = std::exchange(pending_, before);
    shared.otherwise = share(stmt.otherwise);
    pending_.add(after_body);
    out.push_back(std::move(shared));
  }

  void run_once(const Stmt& stmt, Body& out) {
    VariableSet assigned = ir::assigned_in({stmt});
    const bool accumulates =
        std::erase_if(assigned, [&](VariableId id) { return space_.accumulators.contains(id); }) > 0;
    if (!accumulates && ir::stored_in({stmt}).empty()) return emit({stmt}, out);
    Body once = {stmt};
    Body received;
    for (const VariableId id : assigned) {
      const Expr value = ir::value_of(space_.nest, id);
      const ArrayId mailbox = space_.add_group_array(space_.nest.variables[id].name + "_shared", value->type, 1);
      once.push_back(ir::store(mailbox, {ir::integer(0)}, value));
      received.push_back(ir::assign(id, ir::load(mailbox, value->type, {ir::integer(0)})));
    }
    emit(when(leads_, std::move(once)), out);
    emit(received, out);
  }

  void deal_out(const Stmt& loop, Body& out) {
    schedule::Kernel inner{.reductions = space_.kernel.team_loops.at(loop.id)};
    // What the whole kernel accumulates is merged at its end.
    std::erase_if(inner.reductions, [&](const analysis::Reduction& one) {
      return std::ranges::count(space_.kernel.reductions, one) > 0;
    });
    const Accumulators accumulators(inner, space_.resources, fp64_);
    for (const auto& [partial, first] : accumulators.fields()) {
      if (first) out.push_back(ir::assign(partial, first));
    }
    emit({ir::for_loop(loop.id, loop.value + lane_, loop.limit, space_.shape.lanes,
                       accumulators.redirect(loop.body, -1), loop.origin)},
         out);
    if (!inner.reductions.empty()) merge_lanes(inner.reductions, accumulators, out);
  }

  // Afterwards every lane has the whole result.
  void merge_lanes(const std::vector<analysis::Reduction>& reductions, const Accumulators& accumulators, Body& out) {
    const Expr level = space_.add("level", Type::I64);
    const Expr distance = ir::binary(Op::Shr, ir::integer(space_.shape.lanes), level);
    Body offer;
    Body step;
    Body take;
    for (const analysis::Reduction& reduction : reductions) {
      const Expr partial = ir::value_of(space_.nest, accumulators.partial_of(reduction.variable));
      const Expr whole = ir::value_of(space_.nest, reduction.variable);
      const ArrayId tree =
          space_.add_group_array(space_.nest.variables[whole->id].name + "_lanes", partial->type, space_.shape.lanes);
      const auto at = [&](const Expr& index) { return ir::load(tree, partial->type, {index}); };
      offer.push_back(ir::store(tree, {lane_}, partial));
      step.push_back(ir::store(tree, {lane_}, merged(reduction.kind, at(lane_), at(lane_ + distance))));
      take.push_back(ir::assign(whole->id, ir::cast(whole->type, merged(reduction.kind, ir::cast(partial->type, whole),
                                                                        at(ir::integer(0))))));
    }
    emit(offer, out);
    const int64_t levels = std::countr_zero(static_cast<uint64_t>(space_.shape.lanes));
    out.push_back(ir::for_loop(level->id, ir::integer(1), ir::integer(levels + 1), 1,
                               {ir::barrier(), ir::branch(ir::binary(Op::Lt, lane_, distance), step)}));
    synchronise(out);
    emit(take, out);
  }

  Workspace& space_;
  bool fp64_;
  Expr lane_;
  Expr leads_;
  Traffic pending_;
};

}  // namespace

Body share_among_team(Workspace& workspace, const Body& iteration, bool fp64) {
  for (const auto& [array, sharing] : workspace.kernel.arrays) {
    if (sharing == analysis::Sharing::Private) workspace.group_arrays.insert(array);
  }
  Body body = TeamWriter(workspace, fp64).share(iteration);
  // The group's arrays serve its next iteration too, and state cells are written only when all have read them.
  if (workspace.shape.groups > 0 || workspace.kernel.axes.empty()) body.push_back(ir::barrier());
  return body;
}

}  // namespace clocl::codegen
