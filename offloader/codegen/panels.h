// Contractions, computed a tile at a time from *panels*: the values of one operand for the tile's width and a chunk of
// the loop, in local memory. Each iteration still takes its trips in order, so no result changes.
#pragma once

#include "offloader/codegen/workspace.h"
#include "offloader/schedule/contraction.h"
#include "offloader/schedule/interval.h"

namespace clocl::codegen {

// One work-group's part of a contraction. Indices are flat.
struct Tile {
  schedule::Contraction contraction;
  Expr x_start;
  Expr y_start;
  Expr x_limit;  // of the whole axis
  Expr y_limit;
  Expr exists;  // whether the counters' values are an iteration of the original, the contraction's condition included

  schedule::Intervals box(const Expr& x, int64_t width, const Expr& y, int64_t height) const {
    return {{contraction.x, {x, x + ir::integer(width - 1)}}, {contraction.y, {y, y + ir::integer(height - 1)}}};
  }
  // An operand, or a part of one, for a trip and a place counted from the tile's start.
  Expr value_at(const Expr& operand, const Expr& trip, const Expr& place) const;
  // Whether the iteration makes that trip.
  Expr makes(const Expr& trip) const;
  // `body` inside the loops around the contraction's own.
  Body repeated(Body body) const;
};

// A panel reaches past what the iterations load. This gives zero for any element that the device does not hold.
Expr with_safe_loads(Workspace& workspace, const Expr& value);

// Whether the operand reads neighbouring elements in consecutive trips.
bool runs_along_loop(const schedule::Contraction& contraction, const Expr& operand);

// For a GPU: the group fetches the next panels into registers while it computes from the current ones.
Body contract_in_lockstep(Workspace& workspace, const Tile& tile);

// For a CPU: one work-item packs the panels, and passes over them with a few vector registers' worth of iterations.
Body contract_with_vectors(Workspace& workspace, const Tile& tile);

}  // namespace clocl::codegen
