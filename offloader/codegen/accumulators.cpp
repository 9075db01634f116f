#include "offloader/codegen/accumulators.h"

#include <fmt/format.h>

#include "offloader/codegen/traversal.h"

namespace clocl::codegen {
namespace {

using Kind = analysis::Reduction::Kind;

// Integers are unsigned, because a partial sum may overflow where the original's running sum does not.
Type accumulator_type(Type type, bool fp64) {
  if (ir::is_float(type)) return fp64 ? Type::F64 : type;
  return ir::size_of(type) == 8 ? Type::U64 : Type::U32;
}

Op operation_of(Kind kind) { return kind == Kind::Sum ? Op::Add : kind == Kind::Product ? Op::Mul : Op::BitXor; }

Expr identity_of(Kind kind, Type type) {
  // Minus zero, since adding plus zero would lose the sign of a sum that is minus zero.
  if (ir::is_float(type)) return ir::real(kind == Kind::Product ? 1.0 : -0.0, type);
  return ir::integer(kind == Kind::Product ? 1 : 0, type);
}

// Leaves the merged result of the first `count` work-items in work-item 0's `mine`.
std::string merge_in_group(const std::string& kernel, int64_t group_size, const std::string& count) {
  if (group_size == 1) return "";
  return fmt::format(R"(  local {0}_partial tree[{1}];
  for (uint distance = {2}; distance > 0; distance /= 2) {{
    if (get_local_id(0) / distance == 1) tree[get_local_id(0)] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint partner = get_local_id(0) + distance;
    if (get_local_id(0) < distance{3}) mine = {0}_merge(mine, tree[partner]);
  }}
)",
                     kernel, group_size, group_size / 2, count.empty() ? "" : " && partner < " + count);
}

}  // namespace

Accumulators::Accumulators(const schedule::Kernel& kernel, Resources& resources, bool fp64)
    : kernel_(kernel), resources_(resources) {
  Nest& nest = resources.nest();
  for (const analysis::Reduction& reduction : kernel.reductions) {
    const ir::Variable variable = nest.variables[reduction.variable];
    Entry& entry = entries_.emplace_back(Entry{reduction, reduction.variable});
    if (reduction.starts_from_identity()) {
      const Type type = accumulator_type(variable.type, fp64);
      entry.partial = ir::add_variable(nest, {variable.name, type});
      fields_[entry.partial] = identity_of(reduction.kind, type);
      continue;
    }
    fields_[entry.partial] = nullptr;
    for (const VariableId id : reduction.payload) fields_[id] = nullptr;
    if (reduction.kind >= Kind::Best) {
      entry.position = ir::add_variable(nest, {variable.name + "_when", Type::I64});
      fields_[entry.position] = ir::integer(-1);
    }
  }
}

VariableId Accumulators::partial_of(VariableId variable) const {
  return std::ranges::find(entries_, variable, [](const Entry& entry) { return entry.reduction.variable; })->partial;
}

Body Accumulators::redirect(Body iteration, VariableId faulted) const {
  ir::edit_statements(iteration, [&](Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Assign) return;
    const auto entry = std::ranges::find(entries_, stmt.id, [](const Entry& one) { return one.reduction.variable; });
    if (entry != entries_.end()) redirect(*entry, stmt, faulted);
  });
  return iteration;
}

void Accumulators::redirect(const Entry& entry, Stmt& update, VariableId faulted) const {
  const Nest& nest = resources_.nest();
  const Expr self = ir::value_of(nest, update.id);
  if (entry.reduction.starts_from_identity()) {
    Expr value = ir::value_of(nest, entry.partial);
    const analysis::Fold fold = analysis::match_fold(update.value, self).value();
    for (const auto& term : fold.terms) {
      value = ir::binary(term.subtracted ? Op::Sub : operation_of(fold.kind), value, ir::cast(value->type, term.value));
    }
    update = ir::assign(entry.partial, value, update.origin);
  } else if (entry.position >= 0) {
    Body steps = {update, ir::assign(entry.position, iteration_number(kernel_).first)};
    if (entry.reduction.assumes_no_nan) {
      const Stmt check = ir::branch(ir::call("isnan", {self}), {ir::assign(faulted, ir::boolean(true))});
      steps.insert(steps.begin(), check);
      steps.push_back(check);
    }
    update = ir::branch(ir::boolean(true), std::move(steps));
  }
}

std::string Accumulators::merge_of(const Entry& entry, Type type, Names& names) {
  const analysis::Reduction& reduction = entry.reduction;
  const std::string& value = names.variable(entry.partial);
  const char* const prefix = ir::is_float(type) ? "f" : "";
  // clang-format off
  switch (reduction.kind) {
    case Kind::Sum: return fmt::format("a.{0} += b.{0};", value);
    case Kind::Product: return fmt::format("a.{0} *= b.{0};", value);
    case Kind::Xor: return fmt::format("a.{0} ^= b.{0};", value);
    case Kind::BitAnd: return fmt::format("a.{0} &= b.{0};", value);
    case Kind::BitOr: return fmt::format("a.{0} |= b.{0};", value);
    // A value other than 0 and 1 survives only if no iteration assigned the variable.
    case Kind::All: return fmt::format("if (a.{0} != b.{0}) a.{0} = a.{0} && b.{0};", value);
    case Kind::Any: return fmt::format("if (a.{0} != b.{0}) a.{0} = a.{0} || b.{0};", value);
    case Kind::Min: return fmt::format("a.{0} = {1}min(a.{0}, b.{0});", value, prefix);
    case Kind::Max: return fmt::format("a.{0} = {1}max(a.{0}, b.{0});", value, prefix);
    default: break;
  }
  // clang-format on
  const std::string& when = names.variable(entry.position);
  std::string take = fmt::format("a.{0} = b.{0}; a.{1} = b.{1};", value, when);
  for (const VariableId id : reduction.payload) take += fmt::format(" a.{0} = b.{0};", names.variable(id));
  if (reduction.kind == Kind::Last) return fmt::format("if (b.{0} > a.{0}) {{ {1} }}", when, take);
  const char better = reduction.compare == Op::Gt || reduction.compare == Op::Ge ? '>' : '<';
  const char tie = reduction.compare == Op::Gt || reduction.compare == Op::Lt ? '<' : '>';
  return fmt::format("if (b.{0} {1} a.{0} || (b.{0} == a.{0} && b.{2} {3} a.{2})) {{ {4} }}", value, better, when, tie,
                     take);
}

std::string Accumulators::definitions(const std::string& kernel, Names& names) const {
  const Nest& nest = resources_.nest();
  std::string text = "\ntypedef struct {\n";
  for (const auto& [id, first] : fields_)
    text += fmt::format("  {} {};\n", stored_type_name(nest.variables[id].type), names.variable(id));
  text += fmt::format("}} {0}_partial;\n\n{0}_partial {0}_merge({0}_partial a, {0}_partial b) {{\n", kernel);
  for (const Entry& entry : entries_) text += "  " + merge_of(entry, nest.variables[entry.partial].type, names) + "\n";
  return text + "  return a;\n}\n";
}

std::string Accumulators::publish(const std::string& kernel, int64_t group_size, Names& names) const {
  std::vector<std::string> values;
  for (const auto& [id, first] : fields_) values.push_back(names.variable(id));
  return fmt::format("  {}_partial mine = {{{}}};\n{}  if (get_local_id(0) == 0) partials[get_group_id(0)] = mine;\n",
                     kernel, fmt::join(values, ", "), merge_in_group(kernel, group_size, ""));
}

std::string Accumulators::finishing_kernel(const std::string& kernel, int64_t group_size, Names& names) const {
  std::string results;
  for (const Entry& entry : entries_) {
    const analysis::Reduction& reduction = entry.reduction;
    const char* const assignment = reduction.kind == Kind::Sum       ? "+="
                                   : reduction.kind == Kind::Product ? "*="
                                   : reduction.kind == Kind::Xor     ? "^="
                                                                     : "=";
    results += fmt::format("    {} {} mine.{};\n", state_cell(reduction.variable, resources_), assignment,
                           names.variable(entry.partial));
    for (const VariableId id : reduction.payload)
      results += fmt::format("    {} = mine.{};\n", state_cell(id, resources_), names.variable(id));
  }
  return fmt::format(R"(
kernel __attribute__((reqd_work_group_size({1}, 1, 1)))
void finish_{0}(global ulong* state, global const {0}_partial* partials, long count) {{
  {0}_partial mine = partials[min((long)get_local_id(0), count - 1)];
  for (long next = get_local_id(0) + {1}; next < count; next += {1}) mine = {0}_merge(mine, partials[next]);
{2}  if (get_local_id(0) == 0) {{
{3}  }}
}}
)",
                     kernel, group_size, merge_in_group(kernel, group_size, "count"), results);
}

std::string state_cell(VariableId id, Resources& resources) {
  return fmt::format("*(global {}*)(state + {})", stored_type_name(resources.nest().variables[id].type),
                     resources.cell_of(id));
}

}  // namespace clocl::codegen
