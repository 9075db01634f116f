#include "offloader/support/c/heap_index.h"

#include <sys/mman.h>

#include "offloader/support/core/thread.h"

namespace clocl::support {
namespace {

constexpr uintptr_t kGranule = 16;
constexpr uintptr_t kLeafSpan = uintptr_t{1} << 28;
constexpr uintptr_t kLeafCount = (uintptr_t{1} << 48) / kLeafSpan;
constexpr uint16_t kWatchedMark = 0x8000;
constexpr uint16_t kLargeMark = 0x4000;  // in place of this size or a larger one

// Pages cost memory only once they are written.
template <class T>
T* map_zeros(size_t count) {
  const LibraryScope scope;
  void* memory =
      mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, count * sizeof(T), MADV_NOHUGEPAGE);
  return static_cast<T*>(memory);
}

}  // namespace

bool HeapIndex::reserve() {
  leaves_ = map_zeros<std::atomic<Mark*>>(kLeafCount);
  return leaves_ != nullptr;
}

inline HeapIndex::Mark* HeapIndex::mark_at(uintptr_t address, bool create) {
  if (leaves_ == nullptr || address / kLeafSpan >= kLeafCount) return nullptr;
  std::atomic<Mark*>& slot = leaves_[address / kLeafSpan];
  if (slot.load(std::memory_order_acquire) == nullptr && create) [[unlikely]] {
    const std::lock_guard lock(mutex_);
    if (slot == nullptr) slot = map_zeros<Mark>(kLeafSpan / kGranule);
  }
  Mark* leaf = slot.load(std::memory_order_acquire);
  return leaf == nullptr ? nullptr : leaf + address % kLeafSpan / kGranule;
}

void HeapIndex::add(Range block) {
  Mark* mark = block.begin % kGranule == 0 ? mark_at(block.begin, true) : nullptr;
  if (mark == nullptr) return;
  if (block.size() >= kLargeMark) [[unlikely]] {
    const LibraryScope scope;
    const std::lock_guard lock(mutex_);
    try {
      large_[block.begin] = block;
    } catch (const std::bad_alloc&) {
      return;
    }
  }
  mark->store(std::min<size_t>(block.size(), kLargeMark), std::memory_order_relaxed);
}

HeapIndex::Removed HeapIndex::remove(uintptr_t begin) {
  Mark* mark = begin % kGranule == 0 ? mark_at(begin, false) : nullptr;
  const uint16_t value = mark == nullptr ? 0 : mark->load(std::memory_order_relaxed);
  if (value == 0) return {};
  mark->store(0, std::memory_order_relaxed);
  Removed removed{{begin, begin + (value & ~kWatchedMark)}, (value & kWatchedMark) != 0};
  if ((value & kLargeMark) != 0) [[unlikely]] {
    const LibraryScope scope;
    const std::lock_guard lock(mutex_);
    removed.block = large_.extract(begin).mapped();
  }
  return removed;
}

Range HeapIndex::large_block_at(uintptr_t address) {
  const std::lock_guard lock(mutex_);
  const auto next = large_.upper_bound(address);
  return next != large_.begin() && std::prev(next)->second.contains(address) ? std::prev(next)->second : Range{};
}

Range HeapIndex::block_at(uintptr_t address) {
  constexpr uintptr_t kGlance = 4 * kGranule;  // most pointers are near the start of their block
  const uintptr_t granule = address / kGranule * kGranule;
  for (uintptr_t back = 0; back < std::min<uintptr_t>(kLargeMark, granule); back += kGranule) {
    const Mark* mark = mark_at(granule - back, false);
    const uint16_t size = mark == nullptr ? 0 : mark->load(std::memory_order_relaxed) & ~kWatchedMark;
    if (size == kLargeMark) return large_block_at(address);
    if (size != 0) return back + address % kGranule < size ? Range{granule - back, granule - back + size} : Range{};
    if (back == kGlance) {
      if (const Range large = large_block_at(address); !large.empty()) return large;
    }
  }
  return {};
}

void HeapIndex::watch(Range block) {
  Mark* mark = block.begin % kGranule == 0 ? mark_at(block.begin, false) : nullptr;
  if (mark != nullptr && mark->load(std::memory_order_relaxed) != 0) mark->fetch_or(kWatchedMark);
}

}  // namespace clocl::support
