#include "offloader/codegen/subtotals.h"

#include "offloader/codegen/rewrites.h"

namespace clocl::codegen {
namespace {

// A GPU has thousands of work-items at a time, and a CPU one for each core.
constexpr int64_t kMostSubtotalsOfAnItem = 64;
constexpr int64_t kMostSubtotalsOfABlock = 4096;

bool adds_in_a_loop(const Body& body, ArrayId array) {
  bool found = false;
  ir::visit_statements(body, [&](const Stmt& stmt) {
    const bool repeats = stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::While;
    found |= repeats && ir::stored_in(stmt.body).contains(array);
  });
  return found;
}

}  // namespace

void keep_subtotals(Workspace& workspace, Body& body) {
  for (const auto& [shared, sharing] : workspace.kernel.arrays) {
    const ir::Array array = workspace.nest.arrays[shared];
    const int64_t most = workspace.shape.blocks ? kMostSubtotalsOfABlock : kMostSubtotalsOfAnItem;
    if (sharing != analysis::Sharing::Atomic || array.size <= 0 || array.size > most || array.record >= 0 ||
        array.indirections > 0 || !adds_in_a_loop(body, shared)) {
      continue;
    }
    const Type type = increment_type(array.element);
    const ArrayId own = workspace.add_private_array(array.name + "_share", type, array.size);
    ir::edit_statements(body, [&, shared = shared](Stmt& stmt) {
      if (stmt.kind != Stmt::Kind::Store || stmt.id != shared) return;
      stmt = ir::store(own, stmt.indices, ir::load(own, type, stmt.indices) + stmt.value);
    });

    const auto for_each_bin = [&](const std::function<Stmt(const Expr&)>& action) {
      const Expr bin = workspace.add("bin", Type::I64);
      return ir::for_loop(bin->id, ir::integer(0), ir::integer(array.size), 1, {action(bin)});
    };
    const Expr zero = ir::cast(type, ir::integer(0));
    body.insert(body.begin(), for_each_bin([&](const Expr& bin) { return ir::store(own, {bin}, zero); }));
    body.push_back(for_each_bin([&, shared = shared](const Expr& bin) {
      const Expr share = ir::load(own, type, {bin});
      return ir::branch(ir::binary(Op::Ne, share, zero), {ir::store(shared, {bin}, share)});
    }));
  }
}

}  // namespace clocl::codegen
