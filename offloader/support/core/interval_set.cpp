#include "offloader/support/core/interval_set.h"

namespace clocl::support {

Range IntervalSet::first_within(Range range) const {
  const auto next = std::ranges::upper_bound(ranges_, range.begin, {}, &Range::end);
  return next == ranges_.end() ? Range{} : *next & range;
}

Range IntervalSet::first_gap(Range range) const {
  auto next = std::ranges::upper_bound(ranges_, range.begin, {}, &Range::end);
  if (next != ranges_.end() && next->begin <= range.begin) range.begin = (next++)->end;
  if (next != ranges_.end()) range.end = std::min(range.end, next->begin);
  return range;
}

void IntervalSet::add(Range range) {
  if (range.empty()) return;
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(ranges_, range.end, {}, &Range::begin);
  if (first == last) {
    ranges_.insert(first, range);
    return;
  }
  *first = *first | range | last[-1];
  ranges_.erase(first + 1, last);
}

void IntervalSet::remove(Range range) {
  if (!overlaps(range)) return;
  const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &Range::end);
  const auto last = std::ranges::lower_bound(ranges_, range.end, {}, &Range::begin);
  const Range below{first->begin, range.begin};
  const Range above{range.end, last[-1].end};
  auto position = ranges_.erase(first, last);
  if (!above.empty()) position = ranges_.insert(position, above);
  if (!below.empty()) ranges_.insert(position, below);
}

}  // namespace clocl::support
