// What a language's binding tells the core about the program's memory.
#pragma once

#include "offloader/support/core/interval_set.h"

namespace clocl::support {

// Programs keep pointers just outside an object: one past its end, or `a - 1` for indices that start at one.
constexpr uintptr_t kPointerSlackBelow = 8;
constexpr uintptr_t kPointerSlackAbove = 16;

// Any object that `pointer` may belong to has a byte in here.
constexpr Range surroundings(uintptr_t pointer) {
  return {pointer - std::min(pointer, kPointerSlackBelow),
          pointer + std::min(kPointerSlackAbove + 1, UINTPTR_MAX - pointer)};
}

class Objects {
 public:
  // The known object that holds this byte, or an empty range.
  virtual Range object_at(uintptr_t address) = 0;
  // From now on the binding must report the end of `object` before it comes.
  virtual void watch(Range object) = 0;
  virtual bool readable(Range range) = 0;

 protected:
  ~Objects() = default;
};

}  // namespace clocl::support
