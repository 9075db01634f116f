#include "offloader/support/core/survey.h"

#include <cstring>

namespace clocl::support {
namespace {

using Obstacle = Refusal::Kind;

// No object is this large, and sums of such distances and addresses cannot overflow.
constexpr int64_t kFarthestByte = int64_t{1} << 56;

// Byte distances from an element 0.
struct Reach {
  int64_t begin = -kFarthestByte;
  int64_t end = kFarthestByte;

  bool empty() const { return end <= begin; }
  Range from(uintptr_t address) const {
    const auto moved = [&](int64_t distance) {
      return distance < 0 && address < static_cast<uintptr_t>(-distance) ? 0 : address + distance;
    };
    return {moved(begin), moved(end)};
  }
};

std::optional<Reach> reach_of(const launch::Span& span, size_t element, std::span<const int64_t> slots) {
  const auto first = launch::evaluate(span.first, slots);
  const auto last = launch::evaluate(span.last, slots);
  if (!first || !last) return std::nullopt;
  if (*last < *first) return Reach{0, 0};
  const auto size = static_cast<int64_t>(element);
  const auto bytes = [&](int64_t index) { return std::clamp(index, -kFarthestByte / 8, kFarthestByte / 8) * size; };
  return Reach{bytes(*first), bytes(*last) + size};
}

// Whether a row of `writer` is written where a row of `other` is touched. Both ascend.
bool writes_into(std::span<const Row> writer, std::span<const Row> other) {
  for (auto a = writer.begin(), b = other.begin(); a != writer.end() && b != other.end();) {
    if (a->written.overlaps(b->touched)) return true;
    if (a->written.empty() || (!b->touched.empty() && a->written.end <= b->touched.begin)) {
      ++a;
    } else {
      ++b;
    }
  }
  return false;
}

}  // namespace

Survey::Survey(const launch::Routine& routine, Objects& objects, MirrorTable& mirrors)
    : routine_(routine),
      objects_(objects),
      mirrors_(mirrors),
      footprints_(routine.arrays.size()),
      sorted_rows_(routine.arrays.size()) {}

Refusal Survey::take(std::span<const int64_t> slots, const volatile void* const* addresses,
                     std::span<const Probe> probes) {
  for (size_t array = 0; array < footprints_.size(); ++array) {
    footprints_[array].address = reinterpret_cast<uintptr_t>(addresses[array]);
    const Obstacle obstacle = measure(routine_.arrays[array], slots, footprints_[array]);
    if (obstacle != Obstacle::None) return {obstacle, array};
  }
  if (const Refusal refusal = find_overlap()) return refusal;
  return find_overlap(probes);
}

bool Survey::any_newer_on_device() const {
  return std::ranges::any_of(footprints_, [&](const Footprint& footprint) {
    return std::ranges::any_of(footprint.rows, [&](const Row& row) { return mirrors_.newer_on_device(row.touched); });
  });
}

Obstacle Survey::measure(const launch::ArrayUse& use, std::span<const int64_t> slots, Footprint& footprint) {
  footprint.rows.clear();
  footprint.levels.clear();
  footprint.touched = footprint.written = {};
  const size_t element = ir::size_of(use.element);
  const std::optional<Reach> touched = use.touched ? reach_of(*use.touched, element, slots) : Reach{};
  const std::optional<Reach> written = use.written ? reach_of(*use.written, element, slots) : touched;
  if (!touched || !written) return Obstacle::Overflow;
  if (touched->empty()) return Obstacle::None;

  footprint.rows.push_back({footprint.address});
  if (const Obstacle obstacle = follow_tables(use, slots, footprint); obstacle != Obstacle::None) return obstacle;
  Range previous_object;
  for (Row& row : footprint.rows) {
    if (row.address % element != 0) return Obstacle::Misaligned;
    row.touched = touched->from(row.address);
    const Obstacle obstacle = confine(row, use.exact && use.touched, previous_object);
    if (obstacle != Obstacle::None) return obstacle;
    // An object need not end at a whole element.
    row.touched = {(row.touched.begin + element - 1) & -element, row.touched.end & -element};
    if (use.writes) row.written = written->from(row.address) & row.touched;
    footprint.touched = footprint.touched | row.touched;
    footprint.written = footprint.written | row.written;
    previous_object = row.object;
  }
  if (footprint.touched.empty()) footprint.rows.clear();
  footprint.overwritten = use.rows.empty() && footprint.written == footprint.touched &&
                          launch::evaluate(use.overwritten, slots).value_or(0) != 0;
  return Obstacle::None;
}

// Replaces the array's address by the addresses of its rows.
Obstacle Survey::follow_tables(const launch::ArrayUse& use, std::span<const int64_t> slots, Footprint& footprint) {
  constexpr int64_t kPointer = sizeof(void*);
  for (const launch::Span& span : use.rows) {
    const std::optional<Reach> reach = reach_of(span, kPointer, slots);
    if (!reach) return Obstacle::Overflow;
    tables_.swap(footprint.rows);
    footprint.rows.clear();
    if (reach->empty()) break;
    for (Row& table : tables_) {
      table.touched = reach->from(table.address);
      if (const Obstacle obstacle = confine(table, use.exact, {}); obstacle != Obstacle::None) return obstacle;
      const Level level{static_cast<int64_t>(table.touched.begin - table.address) / kPointer,
                        table.touched.size() / kPointer};
      if (&table == tables_.data()) footprint.levels.push_back(level);
      if (level.first != footprint.levels.back().first || level.count != footprint.levels.back().count) {
        return Obstacle::UnknownExtent;
      }
      mirrors_.yield(table.touched, Access::Read);
      for (size_t index = 0; index < level.count; ++index) {
        std::memcpy(&footprint.rows.emplace_back().address, table.touched.data() + index * kPointer, kPointer);
      }
    }
  }
  return Obstacle::None;
}

// Finds the row's object, and cuts an inexact span down to it.
Obstacle Survey::confine(Row& row, bool exact, Range likely_object) {
  if (row.touched.empty()) return Obstacle::Unreadable;
  row.object = likely_object.contains(row.touched) ? likely_object : objects_.object_at(row.address);
  if (row.object.contains(row.touched)) return Obstacle::None;
  if (const Range other = objects_.object_at(row.touched.begin); other.contains(row.touched)) {
    row.object = other;
    return Obstacle::None;
  }
  if (exact) {
    row.object = {};
    return objects_.readable(row.touched) ? Obstacle::None : Obstacle::Unreadable;
  }
  row.object = object_reached(row.address, row.touched);
  row.touched = row.touched & row.object;
  return row.touched.empty() ? Obstacle::UnknownExtent : Obstacle::None;
}

// The one object that accesses through `address` can mean, when their span is not within an object. Empty if in doubt.
Range Survey::object_reached(uintptr_t address, Range span) {
  const Range holder = objects_.object_at(address);
  const size_t below = Range{span.begin, address}.size();
  if (!holder.empty() && holder.begin == address && below <= Range{address, span.end}.size()) return holder;

  Range reached = holder.overlaps(span) ? holder : Range{};
  const Range near = surroundings(address);
  for (const uintptr_t byte : {near.begin, address - 1, address + kPointerSlackAbove / 2, near.end - 1}) {
    const Range neighbour = holder.contains(byte) ? holder : objects_.object_at(byte);
    if (neighbour == reached || !neighbour.overlaps(span)) continue;
    if (!reached.empty()) return {};
    reached = neighbour;
  }
  return reached;
}

std::span<const Row> Survey::rows_by_address(size_t array) const {
  return sorted_rows_[array].empty() ? footprints_[array].rows : sorted_rows_[array];
}

Refusal Survey::find_overlap() {
  const auto start = [](const Row& row) { return row.touched.begin; };
  for (size_t array = 0; array < footprints_.size(); ++array) {
    const Footprint& footprint = footprints_[array];
    sorted_rows_[array].clear();
    if (!std::ranges::is_sorted(footprint.rows, {}, start)) {
      sorted_rows_[array] = footprint.rows;
      std::ranges::sort(sorted_rows_[array], {}, start);
    }
    if (footprint.written.empty()) continue;
    uintptr_t touched_end = 0;
    uintptr_t written_end = 0;
    for (const Row& row : rows_by_address(array)) {
      if (row.touched.begin < written_end || (!row.written.empty() && row.written.begin < touched_end)) {
        return {Obstacle::RowsOverlap, array};
      }
      touched_end = std::max(touched_end, row.touched.end);
      if (!row.written.empty()) written_end = row.written.end;
    }
  }
  for (size_t writer = 0; writer < footprints_.size(); ++writer) {
    const int record = routine_.arrays[writer].record;
    for (size_t other = 0; other < footprints_.size(); ++other) {
      if (other == writer || !footprints_[writer].written.overlaps(footprints_[other].touched)) continue;
      if (record >= 0 && record == routine_.arrays[other].record) continue;
      if (writes_into(rows_by_address(writer), rows_by_address(other))) return {Obstacle::Overlap, writer, other};
    }
  }
  return {};
}

Refusal Survey::find_overlap(std::span<const Probe> probes) const {
  for (const Probe& probe : probes) {
    for (const Probe& other : probes) {
      if (probe.assigned && &other != &probe && probe.bytes.overlaps(other.bytes)) return {Obstacle::SameScalar};
    }
    for (size_t array = 0; array < footprints_.size(); ++array) {
      const auto meets = [&](const auto& part) {
        return probe.bytes.overlaps(probe.assigned ? part.touched : part.written);
      };
      if (meets(footprints_[array]) && std::ranges::any_of(footprints_[array].rows, meets)) {
        return {Obstacle::ScalarOverlap, array};
      }
    }
  }
  return {};
}

}  // namespace clocl::support
