#include "offloader/frontends/c/lowering/emitter.h"

#include <algorithm>
#include <utility>

namespace clocl::frontends::c::lowering {
namespace {

// Larger values get a variable, so that repeated substitution cannot grow exponentially.
constexpr int kLargestSubstituted = 48;

bool intersects(const std::set<int>& left, const std::set<int>& right) {
  return std::ranges::any_of(left, [&](int id) { return right.contains(id); });
}

}  // namespace

bool is_formula_of(const Expr& expr, const ir::VariableSet& invariants) {
  return !ir::any_part(expr, [&](const Expr& part) {
    return part->op == Op::Load || ir::is_float(part->type) ||
           (part->op == Op::Variable && !invariants.contains(part->id));
  });
}

bool is_within_size(const Expr& expr, int parts) {
  return !ir::any_part(expr, [&](const Expr&) { return --parts < 0; });
}

void add_requirement(ir::Nest& nest, const Expr& condition, std::string reason) {
  const auto same = [&](const ir::Requirement& known) { return ir::equal(known.condition, condition); };
  if (ir::constant_of(condition) == 1 || std::ranges::any_of(nest.requirements, same)) return;
  nest.requirements.push_back({condition, std::move(reason)});
}

void Effects::add(const Expr& expr) {
  ir::visit_parts(expr, [&](const Expr& part) {
    if (part->op == Op::Variable) read.insert(part->id);
    if (part->op == Op::Load) loaded.insert(part->id);
  });
}

void Effects::add(const Body& body) {
  for (const ir::Stmt& stmt : body) add(stmt);
}

void Effects::add(const ir::Stmt& whole) {
  ir::visit_statements(whole, [&](const ir::Stmt& stmt) {
    for (const Expr& expr : ir::expressions_of(stmt)) add(expr);
    if (stmt.kind == ir::Stmt::Kind::Assign) assigned.insert(stmt.id);
    if (stmt.kind == ir::Stmt::Kind::Store) stored.insert(stmt.id);
  });
}

bool Effects::disturbs(const Effects& other) const {
  return intersects(assigned, other.read) || intersects(assigned, other.assigned) || intersects(stored, other.loaded) ||
         intersects(stored, other.stored);
}

void Emitter::refuse(std::string reason, std::string remedy) const {
  throw Refusal{{origin, std::move(reason), std::move(remedy)}};
}

void Emitter::emit_block(ir::LabelId label, Body body) {
  bool exited = false;
  ir::visit_statements(body,
                       [&](const ir::Stmt& stmt) { exited |= stmt.kind == ir::Stmt::Kind::Exit && stmt.id == label; });
  if (exited) return emit(ir::block(label, std::move(body), origin));
  emit(std::move(body));
}

Body Emitter::capture(const std::function<void()>& lower) {
  Body outer = std::exchange(body_, {});
  try {
    lower();
  } catch (const Refusal&) {
    body_ = std::move(outer);
    throw;
  }
  return std::exchange(body_, std::move(outer));
}

Body Emitter::capture_region(bool repeats, const std::function<void()>& lower) {
  struct Closer {
    Emitter& emitter;
    ~Closer() {
      const Moment begin = emitter.open_.back().begin;
      emitter.open_.pop_back();
      while (!emitter.closed_.empty() && emitter.closed_.back().first > begin) emitter.closed_.pop_back();
      emitter.closed_.emplace_back(begin, emitter.now());
    }
  };
  open_.push_back({now(), repeats});
  const Closer closer{*this};
  return capture(lower);
}

bool Emitter::dominates(Moment moment) const {
  const auto region = std::ranges::lower_bound(closed_, moment, {}, &std::pair<Moment, Moment>::second);
  return region == closed_.end() || region->first > moment;
}

bool Emitter::loop_began_between(Moment first, Moment last) const {
  return std::ranges::any_of(
      open_, [&](const Region& region) { return region.repeats && first < region.begin && region.begin < last; });
}

Expr Emitter::new_variable(std::string name, Type type, Moment birth) {
  births_.push_back(birth);
  return ir::variable(ir::add_variable(nest, {.name = std::move(name), .type = type}), type);
}

Expr Emitter::pin(const Expr& value, std::string name) {
  if (value->op == Op::Constant || (is_within_size(value, kLargestSubstituted) && is_invariant(value))) return value;
  Expr variable = temporary(std::move(name), value->type);
  assign(variable, value);
  return variable;
}

std::optional<ir::Substitution> Emitter::as_substitution(const Body& body, Moment since) const {
  ir::Substitution values;
  for (const ir::Stmt& stmt : body) {
    if (stmt.kind != ir::Stmt::Kind::Assign || births_[stmt.id] <= since) return std::nullopt;
    const Expr value = ir::substitute(stmt.value, values);
    const bool computes_float = ir::is_float(value->type) && value->op > Op::Load;
    if (computes_float || !is_within_size(value, kLargestSubstituted)) return std::nullopt;
    values[stmt.id] = value;
  }
  return values;
}

void Emitter::require(const Expr& condition, std::string reason) {
  if (ir::constant_of(condition) == 0) refuse(std::move(reason));
  add_requirement(nest, condition, std::move(reason));
}

}  // namespace clocl::frontends::c::lowering
