// Ranges of bytes, and sets of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace clocl::support {

// Half-open: host addresses, or offsets in a buffer.
struct Range {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  static Range at(const volatile void* address, size_t size) {
    const auto begin = reinterpret_cast<uintptr_t>(address);
    return {begin, begin + std::min(size, UINTPTR_MAX - begin)};
  }
  std::byte* data() const { return reinterpret_cast<std::byte*>(begin); }  // NOLINT(performance-no-int-to-ptr)
  bool empty() const { return end <= begin; }
  size_t size() const { return empty() ? 0 : end - begin; }
  bool contains(uintptr_t address) const { return begin <= address && address < end; }
  bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(Range other) const { return !(*this & other).empty(); }
  Range shifted(uintptr_t distance) const { return {begin + distance, end + distance}; }
  Range operator&(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  // The smallest range that holds both.
  Range operator|(Range other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  bool operator==(const Range&) const = default;
};

constexpr Range kEverywhere{0, UINTPTR_MAX};

class IntervalSet {
 public:
  bool empty() const { return ranges_.empty(); }
  bool overlaps(Range range) const { return !first_within(range).empty(); }
  // The lowest run of `range` that is in the set, or that is not. Empty if there is none.
  Range first_within(Range range) const;
  Range first_gap(Range range) const;

  void add(Range range);
  void remove(Range range);

 private:
  std::vector<Range> ranges_;  // ascending; no two touch
};

}  // namespace clocl::support
