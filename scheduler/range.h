#pragma once

#include <algorithm>
#include <cstddef>

namespace clocl::scheduler {

// The bytes from `begin` up to, but without, `end`.
struct Range {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool overlaps(const Range& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  Range hull(const Range& other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
  bool operator==(const Range&) const = default;
};

}  // namespace clocl::scheduler
