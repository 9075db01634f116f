#include "offloader/schedule/contraction.h"

#include <algorithm>
#include <utility>

#include "offloader/analysis/liveness.h"
#include "offloader/analysis/reductions.h"
#include "offloader/ir/intrinsics.h"
#include "offloader/schedule/interval.h"

namespace clocl::schedule {
namespace {

constexpr size_t kMostOperands = 8;
constexpr size_t kMostStatements = 8;

bool loads_any(const Expr& expr, const ArraySet& arrays) {
  return ir::any_part(expr, [&](const Expr& part) { return part->op == Op::Load && arrays.contains(part->id); });
}

// `if (c) v = e` becomes `v = c ? e : v`. Nothing if a statement is not an assignment then.
std::optional<Body> as_assignments(const Nest& nest, Body body) {
  for (Stmt& stmt : body) {
    if (stmt.kind == Stmt::Kind::If && stmt.otherwise.empty() && stmt.body.size() == 1 &&
        stmt.body[0].kind == Stmt::Kind::Assign) {
      const Stmt update = stmt.body[0];
      stmt = ir::assign(update.id, ir::select(stmt.value, update.value, ir::value_of(nest, update.id)), update.origin);
    }
    if (stmt.kind != Stmt::Kind::Assign || may_trap(stmt.value)) return std::nullopt;
  }
  return body;
}

class ContractionMatcher {
 public:
  ContractionMatcher(Nest& nest, const Body& body, size_t place, Contraction outline)
      : nest_(nest), assigned_(ir::assigned_in(body)), result_(std::move(outline)) {
    const auto loop = body.begin() + static_cast<std::ptrdiff_t>(place);
    result_.before = {body.begin(), loop};
    result_.loop = *loop;
    result_.after = {loop + 1, body.end()};
  }

  std::optional<Contraction> match() {
    Stmt& loop = result_.loop;
    while (loop.body.size() == 1 && loop.body[0].kind == Stmt::Kind::For) {
      if (!has_plain_bounds(loop) || result_.is_ragged()) return std::nullopt;
      Stmt inner = std::move(loop.body[0]);
      loop.body.clear();
      result_.around.push_back(std::exchange(loop, std::move(inner)));
    }
    auto steps = as_assignments(nest_, loop.body);
    if (!steps || steps->size() > kMostStatements || !has_plain_bounds(loop)) return std::nullopt;
    for (Stmt& step : *steps) step.value = with_stand_ins(step.value);
    loop.body = std::move(*steps);

    const VariableSet left = analysis::exposed_in(loop.body);
    const bool separated = ir::loaded_in(loop.body).empty() && !left.contains(result_.x) && !left.contains(result_.y);
    if (!separated || !streams(true) || !streams(false) || result_.operands.size() > kMostOperands) return std::nullopt;
    const ArraySet stored_first = ir::stored_in(result_.before);
    for (const Contraction::Operand& operand : result_.operands) {
      if (loads_any(operand.value, stored_first)) return std::nullopt;
    }
    find_carried(left);
    return std::move(result_);
  }

 private:
  bool has_plain_bounds(const Stmt& loop) const {
    const analysis::Range anywhere{ir::integer(0), ir::integer(1)};
    const Intervals box = {{result_.x, anywhere}, {result_.y, anywhere}};
    return std::ranges::all_of(ir::expressions_of(loop), [&](const Expr& bound) {
      return analysis::is_integer_formula(bound) && !may_trap(bound) && !ir::reads_any(bound, assigned_) &&
             lowest(bound, box) && highest(bound, box);
    });
  }

  // A product that is a term of a sum stays in the loop, where it can be fused as the host fuses it.
  Expr with_stand_ins(const Expr& expr, bool is_term = false) {
    const bool fusable = is_term && expr->op == Op::Mul && ir::is_float(expr->type);
    const bool along_x = ir::reads(expr, result_.x);
    const bool along_y = ir::reads(expr, result_.y);
    if (fusable || expr->type == Type::Bool || (along_x && along_y) || ir::reads_any(expr, assigned_)) {
      if (expr->op == Op::Load) return expr;
      std::vector<Expr> operands;
      for (const Expr& operand : expr->operands)
        operands.push_back(with_stand_ins(operand, expr->op == Op::Add || expr->op == Op::Sub));
      return ir::with_operands(expr, std::move(operands));
    }
    if (!along_x && !along_y && !ir::reads(expr, result_.loop.id) && !ir::reads_memory(expr)) return expr;
    for (const Contraction::Operand& known : result_.operands) {
      if (ir::equal(known.value, expr)) return known.stand_in;
    }
    std::string name = "operand";
    ir::visit_parts(expr, [&](const Expr& part) {
      if (part->op == Op::Load) name = nest_.arrays[part->id].name;
    });
    const VariableId stand_in = ir::add_variable(nest_, {name + "_value", expr->type});
    result_.operands.push_back({expr, ir::value_of(nest_, stand_in), along_x});
    return result_.operands.back().stand_in;
  }

  // Whether memory is read along both the loop and that axis, which is what makes panels pay.
  bool streams(bool along_x) const {
    return std::ranges::any_of(result_.operands, [&](const Contraction::Operand& operand) {
      return ir::reads_memory(operand.value) && ir::reads(operand.value, result_.loop.id) &&
             ir::reads(operand.value, along_x ? result_.x : result_.y);
    });
  }

  void find_carried(VariableSet live) {
    live.merge(analysis::exposed_in(result_.after));
    VariableSet set_by_then = ir::assigned_in(result_.before);
    set_by_then.merge(ir::assigned_in(result_.loop.body));
    std::ranges::set_intersection(live, set_by_then, std::inserter(result_.carried, result_.carried.end()));
  }

  Nest& nest_;
  VariableSet assigned_;
  Contraction result_;
};

}  // namespace

VariableSet Contraction::carried_through_loop() const {
  VariableSet mentioned = ir::assigned_in(loop.body);
  mentioned.merge(analysis::exposed_in(loop.body));
  std::erase_if(mentioned, [&](VariableId id) { return !carried.contains(id); });
  return mentioned;
}

bool Contraction::is_constant(const Expr& part_of_loop) const {
  VariableSet varying = ir::assigned_in(loop.body);
  varying.insert(carried.begin(), carried.end());
  for (const Operand& operand : operands) varying.insert(operand.stand_in->id);
  return !ir::reads_any(part_of_loop, varying);
}

bool Contraction::is_sum(const Stmt& step) const {
  const auto fold = analysis::match_fold(step.value, ir::variable(step.id, step.value->type));
  const auto reads_it = [&](const Stmt& other) { return &other != &step && ir::reads(other.value, step.id); };
  return fold && fold->kind == analysis::Reduction::Kind::Sum && std::ranges::none_of(loop.body, reads_it);
}

std::optional<Type> Contraction::vector_type() const {
  const Type type = operands[0].value->type;
  const std::function<bool(const Expr&, bool)> fits = [&](const Expr& expr, bool is_test) {
    if (expr->type != (is_test ? Type::Bool : type)) return false;
    if (is_constant(expr) || expr->op == Op::Variable) return !is_test;
    const bool joins_tests = expr->op == Op::And || expr->op == Op::Or || expr->op == Op::Not;
    if (expr->op == Op::Cast || expr->op == Op::FloorDiv || expr->op == Op::FloorMod) return false;
    if (expr->op == Op::Call && (is_test || !ir::find_intrinsic(expr->function)->exact)) return false;
    for (size_t place = 0; place < expr->operands.size(); ++place) {
      if (!fits(expr->operands[place], joins_tests || (expr->op == Op::Select && place == 0))) return false;
    }
    return true;
  };
  const bool all_fit = std::ranges::all_of(loop.body, [&](const Stmt& step) { return fits(step.value, false); });
  return all_fit && ir::size_of(type) >= 4 ? std::optional(type) : std::nullopt;
}

std::optional<Contraction> find_contraction(Nest& nest, Body iteration, VariableId x, VariableId y) {
  const ArraySet stored = ir::stored_in(iteration);
  Contraction outline{.x = x, .y = y, .condition = ir::boolean(true)};
  while (iteration.size() == 1 && iteration[0].kind == Stmt::Kind::If && iteration[0].otherwise.empty() &&
         !loads_any(iteration[0].value, stored)) {
    outline.condition = ir::both(outline.condition, iteration[0].value);
    iteration = Body(iteration[0].body);
  }
  for (size_t place = 0; place < iteration.size(); ++place) {
    if (iteration[place].kind != Stmt::Kind::For) continue;
    if (auto found = ContractionMatcher(nest, iteration, place, outline).match()) return found;
  }
  return std::nullopt;
}

}  // namespace clocl::schedule
