// Whether the iterations of a perfect, rectangular nest may run in another order. Nothing here is left to a run-time
// guard: a recipe's result has none.
#pragma once

#include "offloader/frontends/syntax_tree.h"

namespace clocl::rewrite {

// Two iterations that must not share an element which one of them writes. Levels count from the nest's outermost loop.
struct Hazard {
  std::vector<size_t> equal;       // the levels at which they are at the same point
  size_t level = 0;                // they differ at this one,
  std::optional<size_t> opposite;  // and if there is one, in the other direction at this
};

// For cutting `depth` loops into blocks.
std::vector<Hazard> hazards_of_blocking(size_t depth);
// For putting the loop of level `order[k]` at level k.
std::vector<Hazard> hazards_of_order(const std::vector<size_t>& order);
// For spreading `levels` over threads, where the first `trusted` levels are known to allow that.
std::vector<Hazard> hazards_of_threads(size_t trusted, const std::vector<size_t>& levels);

struct Reordering {
  struct Level {
    std::string counter;
    bool has_constant_step = true;
  };
  std::vector<Level> levels;
  std::vector<Hazard> hazards;
  bool adds_threads = false;
  bool needs_dead_counters = false;                           // an empty loop would leave them other values
  std::set<std::string> privates, last_privates, reductions;  // as OpenMP's clauses list them
  bool rows_are_apart = false;                                // the user vouches that `a[i * n + j]` has j within a row
};

struct Judgement {
  std::string obstacle;                // empty if the result stays the same
  std::vector<std::string> reordered;  // the floating-point sums and products, which may then round otherwise
  bool reorders_single = false;        // one of those has single precision
  std::string unseen_routine;          // one that is taken to keep nothing for each thread
};

// `nest` is the outermost loop, lowered.
Judgement judge(const ir::Nest& nest, const Reordering& reordering);

// Empty if the first `depth` loops count, and their bodies change nothing that their bounds are made of.
std::string why_bounds_vary(const ir::Nest& nest, size_t depth);

}  // namespace clocl::rewrite
