// How a kernel's iterations are dealt out to work-groups and work-items.
#pragma once

#include "offloader/schedule/mapping.h"
#include "offloader/schedule/target.h"

namespace clocl::schedule {

struct Shape {
  struct Cut {
    int64_t items = 1;   // work-items of a group along the axis; a power of two
    int64_t copies = 1;  // iterations that one work-item runs interleaved, sharing loads between them
  };
  // The kernel is a contraction over the fastest axis and one more. On a CPU, `copies` is then the size of a block.
  struct Panels {
    size_t y;
    int64_t depth;  // trips of the loop in a panel
    // What a CPU keeps in registers: so many rows, each of so many vectors of so many lanes.
    int64_t rows = 1;
    int64_t vectors = 1;
    int64_t lanes = 1;
  };
  std::vector<Cut> cuts;      // by axis
  std::vector<size_t> order;  // the axes, from the one that changes slowest
  size_t fastest = 0;         // the axis along which memory is adjacent
  // A CPU's way: each group is one work-item that loops over a block. Otherwise a work-item has one place in a tile.
  bool blocks = false;
  // With blocks, about how many. With tiles, how many groups take turns at them; 0 gives each tile its own.
  int64_t groups = 0;
  int64_t lanes = 1;  // if more, a group is a team of this many work-items that shares one iteration's team loops
  int64_t hands = 1;  // blocks that differ in work are dealt out in turn to this many cores
  std::optional<Panels> panels;
  VariableSet strip_loops;  // the fastest axis, or team loops, that a CPU runs in strips
  int64_t strip = 0;        // iterations in one
  int64_t loads_ahead = 1;  // that a GPU's work-item keeps in flight in its innermost loops
  // Successive launches run over the tiles in opposite directions, so each starts with what the cache still holds.
  bool alternates = false;

  int64_t group_size() const;
  int64_t copies() const;
};

// Those that matter to some kernel of these mappings.
std::vector<Knob> shape_knobs(const std::vector<const Mapping*>& mappings, const Target& target);

bool fuses_sums(const Choices& choices);

// `choices` with the overrides for one kernel applied.
Choices choices_for_kernel(const Choices& choices, int number);

Shape choose_shape(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices);

}  // namespace clocl::schedule
