#include "offloader/schedule/promotion.h"

#include "offloader/analysis/accesses.h"

namespace clocl::schedule {
namespace {

using analysis::Access;

struct Promotion {
  const Access* store;
  Expr runs;    // whether the loop reaches the store at all
  bool direct;  // the store is in the loop's own body, so whatever else the loop touches is known to be another element
  std::vector<const Access*> uses;
};

class Promoter {
 public:
  Promoter(const Nest& nest, analysis::Affine& affine)
      : model_(nest, affine), result_{nest.variables, nest.arrays, nest.requirements, {}} {
    result_.body = rebuild(nest.body);
  }

  Nest take() { return std::move(result_); }

 private:
  Body rebuild(const Body& body) {
    Body rebuilt;
    for (const Stmt& stmt : body) {
      const std::vector<Promotion> promotions = stmt.kind == Stmt::Kind::For ? choose(stmt) : std::vector<Promotion>{};
      Body loop = {stmt};
      loop[0].body = rebuild(stmt.body);
      loop[0].otherwise = rebuild(stmt.otherwise);
      Body write_back;
      for (const Promotion& promotion : promotions) apply(promotion, rebuilt, loop, write_back);
      ir::append(rebuilt, std::move(loop));
      ir::append(rebuilt, std::move(write_back));
    }
    return rebuilt;
  }

  std::vector<Promotion> choose(const Stmt& loop) {
    std::vector<Promotion> promotions;
    if (ir::escape_from(loop) != nullptr) return promotions;
    VariableSet varying = ir::counters_in(loop.body);
    varying.insert(loop.id);
    for (const ArrayId array : ir::stored_in(loop.body)) {
      const auto accesses = model_.accesses_of(array, &loop);
      for (const Access* store : accesses) {
        const auto varies = [&](const Expr& index) { return ir::reads_any(index, varying); };
        if (!store->write || !store->affine || promoted_.contains(store) ||
            std::ranges::any_of(store->indices, varies)) {
          continue;
        }
        if (auto promotion = plan(loop, *store, accesses, varying)) {
          promoted_.insert(promotion->uses.begin(), promotion->uses.end());
          promotions.push_back(std::move(*promotion));
        }
      }
    }
    return promotions;
  }

  // The element may be loaded and stored only if the original stores it, so the way to the store must be predictable.
  std::optional<Promotion> plan(const Stmt& loop, const Access& store, const std::vector<const Access*>& accesses,
                                const VariableSet& varying) const {
    const auto& path = store.position.path;
    Promotion promotion{&store, ir::binary(Op::Lt, loop.value, loop.limit), path[path.size() - 2] == &loop};
    const analysis::Position& around = model_.positions.at(&loop);
    for (size_t level = around.path.size(); level + 1 < path.size(); ++level) {
      if (path[level]->kind != Stmt::Kind::For) return std::nullopt;
      const Expr entered = ir::binary(Op::Lt, path[level]->value, path[level]->limit);
      if (ir::reads_any(entered, varying) || !model_.affine.condition(entered, around.counters)) return std::nullopt;
      promotion.runs = ir::both(promotion.runs, entered);
    }
    for (const Access* access : accesses) {
      if (ir::equal(access->indices, store.indices)) {
        if (!access->is_within(*path[path.size() - 2]) || access->position.path.back() == &loop) return std::nullopt;
        promotion.uses.push_back(access);
      } else if (!analysis::same_element(store, *access, around.loops.size()).is_empty()) {
        return std::nullopt;
      }
    }
    return promotion;
  }

  void apply(const Promotion& promotion, Body& before, Body& loop, Body& after) {
    const Access& store = *promotion.store;
    const Type type = result_.arrays[store.array].element;
    const std::string name = store.origin.text.empty() ? result_.arrays[store.array].name + "[...]" : store.origin.text;
    const Expr held = ir::variable(ir::add_variable(result_, {.name = name, .type = type}), type);
    const Expr element = ir::load(store.array, type, store.indices, store.origin);
    Expr runs = promotion.runs;
    if (ir::reads_memory(runs) || ir::reads_any(runs, ir::assigned_in(loop))) {
      const VariableId flag = ir::add_variable(result_, {.name = "runs", .type = Type::Bool});
      before.push_back(ir::assign(flag, runs, store.origin));
      runs = ir::value_of(result_, flag);
    }
    const auto redirect = [&](const Expr& part) {
      return part->op == Op::Load && ir::equal(part, element) ? held : part;
    };
    ir::edit_statements(loop, [&](Stmt& stmt) {
      ir::replace_expressions(stmt, [&](const Expr& expr) { return ir::rewrite(expr, redirect); });
      if (stores(stmt, store)) stmt = ir::assign(held->id, stmt.value, stmt.origin);
    });

    const Stmt write_back = ir::store(store.array, store.indices, held, store.origin);
    if (promotion.direct && !ir::reads_memory(promotion.runs) && !before.empty() &&
        stores(before.back(), store)) {  // c[i][j] = 0, just before the loop
      before.back() = ir::assign(held->id, before.back().value, before.back().origin);
      after.push_back(write_back);
    } else {
      before.push_back(ir::assign(held->id, ir::select(runs, element, ir::cast(type, ir::integer(0))), store.origin));
      after.push_back(ir::constant_of(runs) == 1 ? write_back : ir::branch(runs, {write_back}, {}, store.origin));
    }
  }

  static bool stores(const Stmt& stmt, const Access& element) {
    return stmt.kind == Stmt::Kind::Store && stmt.id == element.array && ir::equal(stmt.indices, element.indices);
  }

  analysis::Model model_;
  std::set<const Access*> promoted_;
  Nest result_;
};

}  // namespace

Nest promote_elements(const Nest& nest, analysis::Affine& affine) {
  bool any_steady_store = false;
  ir::visit_statements(nest.body, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::For) return;
    VariableSet varying = ir::counters_in({loop});
    const auto varies = [&](const Expr& index) { return ir::reads_any(index, varying); };
    ir::visit_statements(loop.body, [&](const Stmt& stmt) {
      any_steady_store |= stmt.kind == Stmt::Kind::Store && std::ranges::none_of(stmt.indices, varies);
    });
  });
  return any_steady_store ? Promoter(nest, affine).take() : nest;
}

}  // namespace clocl::schedule
