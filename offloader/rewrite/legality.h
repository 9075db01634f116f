// Whether a change to a loop keeps the program's result. These are the questions that recipes ask.
#pragma once

#include "offloader/rewrite/dependences.h"
#include "offloader/rewrite/loops.h"

namespace clocl::rewrite {

struct Latitude {
  bool strict_fp = false;        // no floating-point sum may be reordered
  bool assume_distinct = false;  // the user vouches that arrays do not overlap, nor the rows of one
};

// Each takes a loop of the document, and gives sentences with the user's line numbers.
class Legality {
 public:
  // The document must outlive the object.
  Legality(Document& document, Latitude latitude) : document_(document), latitude_(latitude) {}

  Judgement of_collapse(const Node& loop, size_t depth);
  Judgement of_blocking(const Node& loop, size_t depth);
  // `order` has each level from 0 once.
  Judgement of_order(const Node& loop, const std::vector<size_t>& order);
  Judgement of_unrolling(const Node& loop);
  // A schedule for a loop that has none.
  Judgement of_schedule(const Node& loop);
  // Whether its iterations could run at the same time, with reductions and private scalars.
  Judgement of_threads(const Node& loop);

 private:
  std::string why_not_nest(const Node& loop, size_t depth, bool may_overlap = false);
  std::string why_not_restructure(const Node& loop, size_t depth) const;
  std::string why_not_detach(const Node& loop) const;
  std::string why_not_redistribute(const Node& loop, size_t depth) const;
  std::string why_not_hoist_bounds(const Node& loop, size_t depth);
  std::string why_not_sink_bounds(const Node& loop);
  std::string unseen_code_in(const Node& loop) const;
  Judgement analyse(const Node& loop, size_t depth, Reordering reordering);

  Document& document_;
  Latitude latitude_;
};

}  // namespace clocl::rewrite
