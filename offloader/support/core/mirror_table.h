// The host objects that have a copy on a device. It does not know where objects come from.
#pragma once

#include <list>
#include <map>

#include "offloader/support/core/mirror.h"

namespace clocl::support {

// An object is in one mirror at most. Calls must not overlap.
class MirrorTable {
 public:
  struct Location {
    Mirror* mirror = nullptr;
    size_t piece = 0;
    uint64_t edition = 0;  // no other mirror has it, and it changes when one of the mirror's objects ends
  };

  bool empty() const { return residents_.empty(); }
  bool newer_on_device(Range host) const;
  bool holds_only_copy(const Device& device) const;

  // Keeps a mirror from being evicted or dropped until unpin_all().
  void pin(Mirror& mirror) const { mirror.pin_for(run_); }
  void unpin_all() { ++run_; }

  // Where `object` is as a whole, if it is on a device.
  Location find(Range object) const;
  // Whether the mirror of that edition holds any of these bytes.
  bool holds(uint64_t edition, Range host) const;
  // The largest range around `host` that no mirror holds any of. Empty if there is none.
  Range gap_around(Range host) const;
  // Brings home and drops the mirrors that hold any of `object`. False if one of them is pinned.
  bool vacate(Range object);
  // Its pieces must have been vacated.
  Mirror& insert(Mirror mirror);
  // Evicts the mirrors that were used longest ago until there is room. Null if that is not enough.
  Buffer allocate(Device& device, size_t size);

  // Before the host uses these bytes. Returns a range around them that needs no such notice until the next run.
  // Reading drops no mirror.
  Range yield(Range host, Access access);
  // The same for each object that `host` meets, as a whole.
  void yield_objects(Range host, Access access);
  // The same for each mirror that `host` meets, as a whole.
  void yield_mirrors(Range host, Access access);
  // The objects in `host` end: nothing of them is downloaded.
  void forget(Range host);

 private:
  struct Resident {
    Mirror mirror;
    size_t live_pieces;
    uint64_t edition;
  };
  using Residents = std::list<Resident>;
  struct Entry {
    Range host;
    Residents::iterator resident;
    size_t piece;
    const Piece& place() const { return resident->mirror.pieces()[piece]; }
  };

  const Entry* first_in(Range host) const;
  Range yield_part(Entry entry, Range host, Access access);
  void download_early();
  void evict(Residents::iterator resident);
  void drop(Residents::iterator resident);

  Residents residents_;
  std::map<uintptr_t, Entry> entries_;  // by the end of their host range
  uint64_t run_ = 1;
  uint64_t last_edition_ = 0;
};

}  // namespace clocl::support
