#include "offloader/restructure/slice.h"
#include "offloader/restructure/techniques.h"

namespace clocl::restructure {
namespace {

constexpr size_t kFarthestBack = 8;  // iterations

// What the previous iteration does for the `wanted` variables, then what the one before does for that, and so on until
// one needs nothing from earlier ones. Empty if there is no such end, or if arrays would have changed meanwhile.
std::vector<Body> history_of(VariableSet wanted, const VariableSet& allowed, const Site& site) {
  const ArraySet stored = ir::stored_in(site.loop.body);
  std::vector<Body> slices;
  while (!wanted.empty()) {
    if (slices.size() == kFarthestBack || !std::ranges::includes(allowed, wanted)) return {};
    Body slice = slices.emplace_back(slice_of(site.result, site.loop.body, wanted));
    bool stale = false;
    ir::visit_parts(slice, [&](const Expr& part) { stale |= part->op == Op::Load && stored.contains(part->id); });
    if (stale) return {};
    // Reading them at the end shows those that an iteration may leave as they were.
    for (const VariableId id : wanted) slice.push_back(ir::assign(id, ir::value_of(site.result, id)));
    wanted = taken_from_earlier_iterations(slice, site.loop.body);
  }
  return slices;
}

// Takes the `targets` from their values before the loop to those before iteration `next`.
Body replay(const std::vector<Body>& history, const Expr& next, const Renaming& targets, const Site& site) {
  Body body;
  for (auto back = std::ssize(history); back > 0; --back) {
    const Expr iteration = next - ir::integer(back);
    ir::append(body, isolate(site.result, ir::substitute(history[back - 1], {{site.loop.id, iteration}}), targets));
    body = {ir::branch(ir::binary(Op::Ge, iteration, site.loop.value), std::move(body), {}, site.loop.origin)};
  }
  return body;
}

}  // namespace

std::optional<Rewrite> recompute_wrap_around(const Site& site) {
  const Stmt& loop = site.loop;
  const VariableSet carried = site.carried_variables();
  VariableSet wrapped = carried;
  std::erase_if(wrapped, [&](VariableId id) { return history_of({id}, carried, site).empty(); });
  const std::vector<Body> history = history_of(wrapped, wrapped, site);
  if (history.empty()) return std::nullopt;

  Renaming own;
  Renaming unchanged;
  Body iteration;
  std::string names;
  for (const VariableId id : wrapped) {
    own[id] = site.add_variable(site.result.variables[id].name, site.result.variables[id].type);
    unchanged[id] = id;
    iteration.push_back(ir::assign(own[id], ir::value_of(site.result, id), loop.origin));
    names += (names.empty() ? "" : " and ") + site.name_of(id);
  }
  ir::append(iteration, replay(history, site.counter(), own, site));
  ir::append(iteration, renamed(site.result, loop.body, own));
  Body body = {site.loop_over(loop.id, loop.value, loop.limit, std::move(iteration))};
  ir::append(body, replay(history, loop.limit, unchanged, site));
  return Rewrite{std::move(body), "each iteration computes " + names + " again"};
}

}  // namespace clocl::restructure
