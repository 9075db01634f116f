// Which host bytes one run of a nest touches, and whether they are apart as its kernels assume.
#pragma once

#include <span>
#include <vector>

#include "offloader/support/core/mirror_table.h"
#include "offloader/support/core/objects.h"
#include "offloader/support/core/refusal.h"

namespace clocl::support {

// An array that is not behind pointer tables is a single row.
struct Row {
  uintptr_t address = 0;  // of element 0
  Range object;           // empty if it is not known
  Range touched;
  Range written;
};

// The indices that are used in one level of pointer tables.
struct Level {
  int64_t first = 0;
  size_t count = 0;
};

struct Footprint {
  uintptr_t address = 0;  // as the host passed it
  std::vector<Level> levels;
  std::vector<Row> rows;  // the last level varies fastest; none if nothing is touched
  Range touched;          // around all rows
  Range written;
  bool overwritten = false;  // all of `touched`, without gaps
};

// A scalar or pointer in memory whose value the host passed to the nest.
struct Probe {
  Range bytes;
  bool assigned = false;
};

// Kept from run to run, so that the steady state allocates nothing.
class Survey {
 public:
  Survey(const launch::Routine& routine, Objects& objects, MirrorTable& mirrors);

  Refusal take(std::span<const int64_t> slots, const volatile void* const* addresses, std::span<const Probe> probes);
  const std::vector<Footprint>& footprints() const { return footprints_; }
  bool any_newer_on_device() const;

 private:
  Refusal::Kind measure(const launch::ArrayUse& use, std::span<const int64_t> slots, Footprint& footprint);
  Refusal::Kind follow_tables(const launch::ArrayUse& use, std::span<const int64_t> slots, Footprint& footprint);
  Refusal::Kind confine(Row& row, bool exact, Range likely_object);
  Range object_reached(uintptr_t address, Range span);

  std::span<const Row> rows_by_address(size_t array) const;
  Refusal find_overlap();
  Refusal find_overlap(std::span<const Probe> probes) const;

  const launch::Routine& routine_;
  Objects& objects_;
  MirrorTable& mirrors_;
  std::vector<Footprint> footprints_;
  std::vector<std::vector<Row>> sorted_rows_;  // of each array whose rows do not ascend
  std::vector<Row> tables_;
};

}  // namespace clocl::support
