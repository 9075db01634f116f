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
  std::vector<Cut> cuts;      // by axis
  std::vector<size_t> order;  // the axes, from the one that changes slowest
  size_t fastest = 0;         // the axis along which memory is adjacent
  // A CPU's way: each group is one work-item that loops over a block. Otherwise a work-item has one place in a tile.
  bool blocks = false;
  // With blocks, about how many. With tiles, how many groups take turns at them; 0 gives each tile its own.
  int64_t groups = 0;
  int64_t lanes = 1;  // if more, a group is a team of this many work-items that shares one iteration's team loops
  int64_t staging_bytes = 0;  // local memory for the loads that a group's work-items have in common

  int64_t group_size() const;
  int64_t copies() const;
};

// "group", "tile" and "team", as far as they matter to some of these kernels.
std::vector<Knob> shape_knobs(const std::vector<const Kernel*>& kernels, const Target& target);

// `choices` with the overrides for one kernel applied.
Choices choices_for_kernel(const Choices& choices, int number);

Shape choose_shape(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices);

}  // namespace clocl::schedule
