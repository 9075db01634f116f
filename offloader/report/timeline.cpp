#include "offloader/report/timeline.h"

#include <algorithm>
#include <deque>
#include <map>
#include <nlohmann/json.hpp>

namespace clocl::report {
namespace {

constexpr double kColumns = 600;  // events within one of these are merged

struct TraceEvent {
  const Timeline::Total* kind;
  double start, end;
  int64_t bytes;
};

}  // namespace

Timeline timeline_from_trace(std::string_view trace) {
  std::map<std::tuple<std::string, std::string, std::string>, Timeline::Total> totals;
  std::deque<TraceEvent> events;
  // Events are taken one by one and dropped from the document, since there can be millions.
  const auto take = [&](int depth, nlohmann::json::parse_event_t step, const nlohmann::json& event) {
    if (depth != 2 || step != nlohmann::json::parse_event_t::object_end) return true;
    if (!event.contains("dur") || !event.contains("args")) return false;
    const Timeline::Total kind{event.value("name", ""), event.value("cat", ""), event["args"].value("device", "")};
    Timeline::Total& total = totals.try_emplace({kind.device, kind.category, kind.name}, kind).first->second;
    const double start = event.value("ts", 0.0) * 1e-6;
    events.push_back({&total, start, start + event.value("dur", 0.0) * 1e-6, event["args"].value("bytes", int64_t{0})});
    ++total.count;
    total.seconds += events.back().end - start;
    total.bytes += events.back().bytes;
    return false;
  };
  std::ignore = nlohmann::json::parse(trace, take, /*allow_exceptions=*/false);

  Timeline timeline;
  std::ranges::stable_sort(events, {}, &TraceEvent::start);
  for (const TraceEvent& event : events) timeline.seconds = std::max(timeline.seconds, event.end - events[0].start);
  std::map<std::pair<std::string, std::string>, std::vector<Timeline::Span>> lanes;
  for (const TraceEvent& event : events) {
    std::vector<Timeline::Span>& spans = lanes[{event.kind->device, event.kind->category}];
    const double start = event.start - events[0].start;
    if (spans.empty() || start - spans.back().start > timeline.seconds / kColumns) {
      spans.push_back({.name = event.kind->name, .start = start});
    }
    spans.back().end = std::max(spans.back().end, event.end - events[0].start);
    spans.back().bytes += event.bytes;
    ++spans.back().count;
  }
  for (auto& [lane, spans] : lanes) timeline.lanes.push_back({lane.first, lane.second, std::move(spans)});
  for (const auto& [key, total] : totals) timeline.totals.push_back(total);
  std::ranges::stable_sort(timeline.totals, std::greater{}, &Timeline::Total::seconds);
  return timeline;
}

}  // namespace clocl::report
