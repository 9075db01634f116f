// The program's heap blocks, by any address in them.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "offloader/support/core/interval_set.h"

namespace clocl::support {

// Each 16 bytes of the heap have a 2-byte mark in a sparse shadow: the size of the block that starts there. Adding or
// removing a small block is one store, with no lock; finding one scans back to its mark. Large blocks are also kept in
// a map. Any thread may call, and a block that cannot be recorded is simply not known.
class HeapIndex {
 public:
  struct Removed {
    Range block;  // empty if it was not known
    bool watched = false;
  };

  // False if there is no address space for it.
  bool reserve();

  void add(Range block);
  Removed remove(uintptr_t begin);
  Range block_at(uintptr_t address);
  void watch(Range block);

 private:
  using Mark = std::atomic<uint16_t>;

  Mark* mark_at(uintptr_t address, bool create);
  Range large_block_at(uintptr_t address);

  std::atomic<Mark*>* leaves_ = nullptr;
  std::mutex mutex_;
  std::map<uintptr_t, Range> large_;  // by their start
};

}  // namespace clocl::support
