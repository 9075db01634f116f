// What lets a stream of launches use a storage without planning for it again.
//
// A command that finds a whole storage in place on its device leaves it leased to its lane. Launches on that lane then
// only note their tickets here. Whoever else locks the storage ends the lease, and the storage takes the tickets over.
// Kernels share a lease, so it outlives its storage; it has ended by then.
#pragma once

#include "runtime/lane.h"
#include "runtime/light_mutex.h"

namespace clocl::runtime {

struct Placed;

struct Lease {
  LightMutex mutex;      // The storage's lock. It guards the rest.
  Lane* lane = nullptr;  // Null if the storage is not leased.
  const Placed* whole = nullptr;
  bool writable = false;  // No other copy is valid, so a write makes none stale.
  Ticket last_use = 0;
  Ticket last_write = 0;  // Zero if there was none.
  uint64_t tick = 0;      // Of the last use.
};

}  // namespace clocl::runtime
