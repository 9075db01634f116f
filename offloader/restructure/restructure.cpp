#include "offloader/restructure/restructure.h"

#include "offloader/analysis/structure.h"
#include "offloader/restructure/slice.h"
#include "offloader/restructure/techniques.h"

namespace clocl::restructure {
namespace {

using Technique = std::optional<Rewrite> (*)(const Site&);

// A search comes first, as the others take every iteration to run to its end. Splitting needs no copy and no guard, but
// applies only when it removes the last obstacle, so it has a turn before the others and one after them.
constexpr Technique kTechniques[] = {search_ahead,          split_at_pivot, read_from_snapshot,
                                     recompute_wrap_around, sum_prefixes,   split_at_pivot};

// Every rewrite has the whole nest analysed again.
constexpr int kMostRewrites = 12;

bool is_loop_over(const Stmt& stmt, VariableId counter) { return stmt.kind == Stmt::Kind::For && stmt.id == counter; }

Body with_loop_replaced(Body body, VariableId counter, const Body& replacement) {
  Body result;
  for (Stmt& stmt : body) {
    if (is_loop_over(stmt, counter)) {
      ir::append(result, replacement);
      continue;
    }
    stmt.body = with_loop_replaced(std::move(stmt.body), counter, replacement);
    stmt.otherwise = with_loop_replaced(std::move(stmt.otherwise), counter, replacement);
    // No kernel is launched from inside a block, so what comes before the first exit moves out of it.
    while (stmt.kind == Stmt::Kind::Block && !stmt.body.empty() && ir::escape_from(stmt.body[0]) == nullptr) {
      result.push_back(std::move(stmt.body[0]));
      stmt.body.erase(stmt.body.begin());
    }
    result.push_back(std::move(stmt));
  }
  return result;
}

// A nest with its analysis.
struct Draft {
  Draft(Restructured given, analysis::Affine& affine)
      : state(std::move(given)), model(state.nest, affine), liveness(state.nest) {}

  // Null if it has gone.
  const Stmt* loop_over(VariableId counter) const {
    const auto found =
        std::ranges::find_if(model.inside, [&](const auto& entry) { return entry.first->id == counter; });
    return found == model.inside.end() ? nullptr : found->first;
  }

  const Restructured state;
  const analysis::Model model;
  const analysis::Liveness liveness;
};
using DraftPointer = std::shared_ptr<const Draft>;

class Restructurer {
 public:
  Restructurer(const Nest& nest, analysis::Affine& affine, const analysis::Freedoms& freedoms)
      : affine_(affine), freedoms_(freedoms), draft_(std::make_shared<Draft>(Restructured{nest}, affine)) {}

  Restructured run() {
    bool supersedes = false;
    while (draft_->state.rewrites < kMostRewrites) {
      const Stmt* loop = next_loop(draft_->state.nest.body);
      if (loop == nullptr) break;
      const VariableId counter = loop->id;
      tried_.insert(counter);
      const analysis::Parallelism terms = terms_of(*loop, *draft_);
      if (terms.obstacle || !terms.requirements.empty()) {
        if (DraftPointer better = make_parallel(counter)) {
          draft_ = std::move(better);
          supersedes |= !terms.obstacle;
        }
      }
      loop = draft_->loop_over(counter);
      if (loop != nullptr && !terms_of(*loop, *draft_).obstacle) {
        spread_.insert(counter);
        if (DraftPointer better = split_inside(*loop)) draft_ = std::move(better);
      }
    }
    Restructured result = draft_->state;
    result.supersedes = supersedes;
    return result;
  }

 private:
  analysis::Parallelism terms_of(const Stmt& loop, const Draft& draft) const {
    return analysis::analyse_loop(loop, draft.model, draft.liveness, freedoms_);
  }

  // The first that has not been tried, of those that the host could launch.
  const Stmt* next_loop(const Body& body) const {
    for (const Stmt& stmt : body) {
      const bool counted = stmt.kind == Stmt::Kind::For;
      if (stmt.kind == Stmt::Kind::While || (counted && (spread_.contains(stmt.id) || !has_affine_bounds(stmt))))
        continue;
      if (counted && !tried_.contains(stmt.id)) return &stmt;
      for (const Body* inside : {&stmt.body, &stmt.otherwise}) {
        if (const Stmt* found = next_loop(*inside)) return found;
      }
    }
    return nullptr;
  }

  bool has_affine_bounds(const Stmt& loop) const {
    const analysis::Counters& counters = draft_->model.positions.at(&loop).counters;
    return affine_.value(loop.value, counters) && affine_.value(loop.limit, counters);
  }

  // Applies techniques to the loop until it is parallel. Null if they do not get that far.
  DraftPointer make_parallel(VariableId counter) const {
    DraftPointer draft = draft_;
    for (const Technique technique : kTechniques) {
      for (DraftPointer next; (next = attempt(technique, counter, *draft));) {
        draft = std::move(next);
        const Stmt* loop = draft->loop_over(counter);
        if (loop == nullptr || draft->state.rewrites > kMostRewrites) return nullptr;
        const analysis::Parallelism terms = terms_of(*loop, *draft);
        if (!terms.obstacle && terms.requirements.empty()) return draft;
        if (technique != sum_prefixes) break;  // which takes one variable at a time
      }
    }
    return draft != draft_ && !terms_of(*draft->loop_over(counter), *draft).obstacle ? draft : nullptr;
  }

  DraftPointer attempt(Technique technique, VariableId counter, const Draft& draft) const {
    Restructured state = draft.state;
    const Site site(*draft.loop_over(counter), draft.model, state.nest);
    if ((ir::escape_from(site.loop) != nullptr) != (technique == search_ahead) ||
        site.parameters_with_long_runs().is_empty()) {
      return nullptr;
    }
    const std::optional<Rewrite> rewrite = technique(site);
    if (!rewrite) return nullptr;
    state.notes.insert(rewrite->note);
    return with_replacement(std::move(state), counter, rewrite->body);
  }

  DraftPointer with_replacement(Restructured state, VariableId counter, const Body& replacement) const {
    state.nest.body = with_loop_replaced(std::move(state.nest.body), counter, replacement);
    ++state.rewrites;
    analysis::remove_dead_code(state.nest);
    analysis::structure_branches(state.nest);
    return std::make_shared<Draft>(std::move(state), affine_);
  }

  // If a parallel loop holds nothing but a loop that can be split, each part gets a copy of it, and so two dimensions.
  DraftPointer split_inside(const Stmt& outer) {
    const analysis::Parallelism terms = terms_of(outer, *draft_);
    if (outer.body.size() != 1 || outer.body[0].kind != Stmt::Kind::For || !terms.reductions.empty() ||
        !terms.arrays.empty() || !terms.requirements.empty()) {
      return nullptr;
    }
    const Stmt& inner = outer.body[0];
    if (!has_affine_bounds(inner) || ir::escape_from(inner) != nullptr || !terms_of(inner, *draft_).obstacle)
      return nullptr;
    Restructured state = draft_->state;
    const Site site(inner, draft_->model, state.nest);
    const std::optional<Rewrite> parts =
        site.parameters_with_long_runs().is_empty() ? std::nullopt : split_at_pivot(site);
    if (!parts) return nullptr;
    Body loops;
    for (const Stmt& part : parts->body) {
      ir::append(loops, duplicate(state.nest,
                                  {ir::for_loop(outer.id, outer.value, outer.limit, 1, {part}, outer.origin)}, {}));
      spread_.insert(loops.back().id);
    }
    state.notes.insert(parts->note);
    return with_replacement(std::move(state), outer.id, loops);
  }

  analysis::Affine& affine_;
  analysis::Freedoms freedoms_;
  DraftPointer draft_;
  VariableSet tried_;   // loops, by their counters
  VariableSet spread_;  // what is inside these runs in a kernel
};

}  // namespace

std::optional<Restructured> restructure(const Nest& nest, analysis::Affine& affine,
                                        const analysis::Freedoms& freedoms) {
  Restructured result = Restructurer(nest, affine, freedoms).run();
  if (result.rewrites == 0) return std::nullopt;
  return result;
}

}  // namespace clocl::restructure
