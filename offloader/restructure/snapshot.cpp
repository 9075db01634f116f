#include "offloader/analysis/polynomial.h"
#include "offloader/restructure/slice.h"
#include "offloader/restructure/techniques.h"

namespace clocl::restructure {
namespace {

using Accesses = std::vector<const Access*>;

// The copy serves the loads that are spelled like one of `reads`, in that read's statement.
struct Snapshot {
  ArrayId array;
  Accesses reads;
  isl::set needed;  // the parameters for which one of them is overwritten later
  isl::set wrong;   // and for which one of them must see what the loop writes
};

bool is_same_load(const Access& one, const Access& other) {
  return !other.write && one.position.path.back() == other.position.path.back() &&
         ir::equal(one.indices, other.indices);
}

Snapshot plan_snapshot(ArrayId array, const Site& site) {
  const isl::set never = isl::set::empty(site.affine.universe(0).params().space());
  Snapshot snapshot{array, {}, never, never};
  const Accesses accesses = site.model.accesses_of(array, &site.loop);
  for (const Access* read : accesses) {
    if (read->write || !read->affine) continue;
    isl::set overwritten = never;
    isl::set flows = never;
    for (const Access* other : accesses) {
      if (other->write) overwritten = overwritten.unite(site.carried_pairs(*read, *other).wrap().params());
      if (is_same_load(*read, *other)) flows = flows.unite(site.parameters_with_flow(*other));
    }
    // A guard is tested once for the whole nest, so it can only speak of the outermost loop.
    if (!flows.is_empty() && !site.is_outermost()) continue;
    if (overwritten.subtract(flows).intersect(site.parameters_with_long_runs()).is_empty()) continue;
    for (const Access* other : accesses) {
      if (is_same_load(*read, *other)) snapshot.reads.push_back(other);
    }
    snapshot.needed = snapshot.needed.unite(overwritten).coalesce();
    snapshot.wrong = snapshot.wrong.unite(flows).coalesce();
  }
  return snapshot;
}

// The copy takes the whole box around what is read, so the original must show that all of that exists.
bool can_copy_box(const isl::set& read, ArrayId array, const Site& site) {
  isl::set certain = isl::set::empty(read.space());
  for (const Access* access : site.model.accesses_of(array, &site.loop)) {
    if (access->affine && access->position.doubts == site.position.doubts)
      certain = certain.unite(site.elements_of(*access).range());
  }
  const isl::set box =
      read.space().universe_set().lower_bound(read.min_multi_pw_aff()).upper_bound(read.max_multi_pw_aff());
  const bool on_one_line = read.tuple_dim() == 1 && site.result.arrays[array].indirections == 0;
  return (on_one_line ? read : box).is_subset(certain);
}

// Redirects the loads in `copy`, which has the shape of `original`.
void redirect(Body& copy, const Body& original, const Snapshot& snapshot,
              const std::function<Expr(const Expr&)>& redirected) {
  for (size_t place = 0; place < copy.size(); ++place) {
    const auto change = [&](const Expr& part) {
      const auto matches = [&](const Access* read) {
        return read->position.path.back() == &original[place] && ir::equal(read->indices, part->operands);
      };
      return part->op == Op::Load && part->id == snapshot.array && std::ranges::any_of(snapshot.reads, matches)
                 ? redirected(part)
                 : part;
    };
    ir::replace_expressions(copy[place], [&](const Expr& expr) { return ir::rewrite(expr, change); });
    redirect(copy[place].body, original[place].body, snapshot, redirected);
    redirect(copy[place].otherwise, original[place].otherwise, snapshot, redirected);
  }
}

// Gives the statement that takes the copy, and makes `loop` read it.
std::optional<Stmt> take_snapshot(const Snapshot& snapshot, const Site& site, Stmt& loop) {
  isl::set in_this_run = site.elements_of(*snapshot.reads[0]).range();
  isl::set in_any_run = snapshot.reads[0]->elements.range();
  for (const Access* read : snapshot.reads) {
    in_this_run = in_this_run.unite(site.elements_of(*read).range()).coalesce();
    in_any_run = in_any_run.unite(read->elements.range()).coalesce();
  }
  const analysis::Box room = analysis::box_of(in_any_run, site.affine);
  const auto bounded = [](const auto& range) { return range.has_value(); };
  if (!std::ranges::all_of(room.ranges, bounded) || !can_copy_box(in_this_run, snapshot.array, site))
    return std::nullopt;

  const ir::Array array = site.result.arrays[snapshot.array];
  const ArrayId copy = site.add_temporary(array.name + "_before", array.element, room);
  const auto within_copy = [&](std::vector<Expr> indices) {
    for (size_t d = 0; d < indices.size(); ++d) {
      indices[d] = analysis::collect_terms(ir::cast(Type::I64, indices[d]) - room.ranges[d]->first);
    }
    return indices;
  };
  redirect(loop.body, site.loop.body, snapshot,
           [&](const Expr& load) { return ir::load(copy, array.element, within_copy(load->operands), load->origin); });

  const analysis::Box box = analysis::box_of(in_this_run, site.affine);
  std::vector<Expr> element;
  for (size_t d = 0; d < box.ranges.size(); ++d)
    element.push_back(ir::variable(site.add_variable("element", Type::I64), Type::I64));
  const ir::Origin& origin = snapshot.reads[0]->origin;
  Stmt copying =
      ir::store(copy, within_copy(element), ir::load(snapshot.array, array.element, element, origin), origin);
  for (size_t d = element.size(); d-- > 0;) {
    copying = site.loop_over(element[d]->id, box.ranges[d]->first, box.ranges[d]->last + ir::integer(1),
                             {std::move(copying)});
  }
  return ir::branch(box.used, {std::move(copying)}, {}, origin);
}

}  // namespace

std::optional<Rewrite> read_from_snapshot(const Site& site) {
  Rewrite rewrite;
  Stmt loop = site.loop;
  isl::set unneeded = site.affine.universe(0).params();
  for (const ArrayId array : ir::stored_in(site.loop.body)) {
    if (site.result.arrays[array].storage != ir::Array::Storage::Host) continue;
    const Snapshot snapshot = plan_snapshot(array, site);
    const std::optional<Stmt> copying = snapshot.reads.empty() ? std::nullopt : take_snapshot(snapshot, site, loop);
    if (!copying) continue;
    const std::string name = "`" + site.result.arrays[array].name + "`";
    rewrite.body.push_back(*copying);
    rewrite.note += (rewrite.note.empty() ? "" : " and ") + name;
    unneeded = unneeded.subtract(snapshot.needed);
    if (snapshot.wrong.is_empty()) continue;
    site.result.requirements.push_back(
        {ir::unary(Op::Not, site.affine.to_expr(snapshot.wrong)),
         "the sizes are such that an iteration reads what the loop has written to " + name});
  }
  if (rewrite.body.empty()) return std::nullopt;
  rewrite.body.push_back(std::move(loop));
  rewrite.note = "the old values of " + rewrite.note + " are read from a copy";

  if (site.is_outermost() && !unneeded.intersect(site.parameters_with_long_runs()).is_empty()) {
    rewrite.body = {ir::branch(site.affine.to_expr(unneeded), duplicate(site.result, {site.loop}, {}),
                               std::move(rewrite.body), site.loop.origin)};
    rewrite.note += " where the sizes call for it";
  }
  return rewrite;
}

}  // namespace clocl::restructure
