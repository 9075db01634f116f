#include "offloader/analysis/reductions.h"
#include "offloader/restructure/slice.h"
#include "offloader/restructure/techniques.h"

namespace clocl::restructure {
namespace {

// Level 0 has an amount for each iteration, and each further level the sums of this many in the level below. Every
// level is turned into prefix sums within such blocks, and the top one as a whole, by a single work-item.
constexpr int64_t kBlock = 64;
constexpr int kLevels = 3;

class PrefixSum {
 public:
  PrefixSum(const Site& site, VariableId variable, const analysis::Box& offsets)
      : site_(site),
        loop_(site.loop),
        variable_(variable),
        name_(site.result.variables[variable].name),
        type_(site.result.variables[variable].type),
        sum_type_(ir::size_of(type_) > 4 ? Type::U64 : Type::U32) {
    analysis::Box box = offsets;
    for (int level = 0; level < kLevels; ++level) {
      levels_.push_back(site.add_temporary(name_ + "_sums", sum_type_, box));
      box.ranges[0]->last = block_of(box.ranges[0]->last);
    }
  }

  Body rewrite(const Body& slice) {
    Body body = record_amounts(slice);
    Expr count = loop_.limit - loop_.value;
    for (int level = 0; level + 1 < kLevels; ++level) {
      const Expr blocks = block_of(count + ir::integer(kBlock - 1));
      const Expr block = new_variable("block", Type::I64);
      const Expr sum = new_variable("sum", sum_type_);
      const Expr first = block * ir::integer(kBlock);
      Body scan = scan_in_place(level, sum, first, ir::binary(Op::Min, first + ir::integer(kBlock), count));
      scan.push_back(ir::store(levels_[level + 1], {block}, sum, loop_.origin));
      body.push_back(site_.loop_over(block->id, ir::integer(0), blocks, std::move(scan)));
      count = blocks;
    }
    const Expr total = new_variable("total", sum_type_);
    ir::append(body, scan_in_place(kLevels - 1, total, ir::integer(0), count));

    const VariableId own = new_variable(name_, type_)->id;
    Body iteration = {ir::assign(own, advanced_by(sum_before(site_.counter() - loop_.value)), loop_.origin)};
    ir::append(iteration, renamed(site_.result, loop_.body, {{variable_, own}}));
    body.push_back(site_.loop_over(loop_.id, loop_.value, loop_.limit, std::move(iteration)));
    body.push_back(ir::assign(variable_, advanced_by(total), loop_.origin));
    return body;
  }

 private:
  static Expr block_of(const Expr& index) { return ir::binary(Op::FloorDiv, index, ir::integer(kBlock)); }
  Expr new_variable(const std::string& name, Type type) const {
    return ir::variable(site_.add_variable(name, type), type);
  }
  Expr entry(int level, const Expr& index) const { return ir::load(levels_[level], sum_type_, {index}); }

  Body record_amounts(const Body& slice) const {
    Body iteration = {ir::assign(variable_, ir::integer(0, type_), loop_.origin)};
    ir::append(iteration, slice);
    const Expr amount = ir::cast(sum_type_, ir::value_of(site_.result, variable_));
    iteration.push_back(ir::store(levels_[0], {site_.counter() - loop_.value}, amount, loop_.origin));
    return isolate(site_.result, {site_.loop_over(loop_.id, loop_.value, loop_.limit, std::move(iteration))}, {});
  }

  // Each entry becomes the sum of those before it, and `sum` the sum of all.
  Body scan_in_place(int level, const Expr& sum, const Expr& first, const Expr& limit) const {
    const Expr index = new_variable("index", Type::I64);
    const Expr amount = new_variable("amount", sum_type_);
    return {ir::assign(sum->id, ir::integer(0, sum_type_), loop_.origin),
            site_.loop_over(index->id, first, limit,
                            {ir::assign(amount->id, entry(level, index), loop_.origin),
                             ir::store(levels_[level], {index}, sum, loop_.origin),
                             ir::assign(sum->id, sum + amount, loop_.origin)})};
  }

  Expr sum_before(Expr index) const {
    Expr sum = entry(0, index);
    for (int level = 1; level < kLevels; ++level) {
      index = block_of(index);
      sum = sum + entry(level, index);
    }
    return sum;
  }

  Expr advanced_by(const Expr& amount) const {
    return ir::cast(type_, ir::cast(sum_type_, ir::value_of(site_.result, variable_)) + amount);
  }

  const Site& site_;
  const Stmt& loop_;
  VariableId variable_;
  std::string name_;
  Type type_;
  Type sum_type_;  // it wraps, so any order of additions gives the original's sum
  std::vector<ArrayId> levels_;
};

// How far the counter gets from its first value, in any run of the loop.
std::optional<analysis::Box> offsets_of_iterations(const Site& site) {
  analysis::Counters counters = site.position.counters;
  counters.push_back(site.loop.id);
  const auto offset = site.affine.value(site.counter() - site.loop.value, counters);
  if (!offset) return std::nullopt;
  analysis::Box box = analysis::box_of(site.model.iterations_of(site.loop).apply(offset->as_map()), site.affine);
  if (!box.ranges[0]) return std::nullopt;
  box.ranges[0]->first = ir::integer(0);
  return box;
}

}  // namespace

std::optional<Rewrite> sum_prefixes(const Site& site) {
  for (const ArrayId array : ir::stored_in(site.loop.body)) {
    if (site.result.arrays[array].storage == ir::Array::Storage::Temporary)
      return std::nullopt;  // an earlier sum's top level
  }
  for (const VariableId id : site.carried_variables()) {
    if (!ir::is_integer(site.result.variables[id].type)) continue;
    const Body slice = slice_of(site.result, site.loop.body, {id});
    const auto reduction = analysis::find_reduction(site.result, slice, id);
    if (!reduction || reduction->kind != analysis::Reduction::Kind::Sum ||
        taken_from_earlier_iterations(slice, site.loop.body) != VariableSet{id} || !site.reads_entry_values(slice)) {
      continue;
    }
    if (const auto offsets = offsets_of_iterations(site)) {
      return Rewrite{PrefixSum(site, id, *offsets).rewrite(slice), site.name_of(id) + " is computed as a prefix sum"};
    }
  }
  return std::nullopt;
}

}  // namespace clocl::restructure
