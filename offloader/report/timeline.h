// What the devices did during one run, reduced to a size that a page can draw.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clocl::report {

struct Timeline {
  // One event, or several that are too close together to be told apart.
  struct Span {
    std::string name;  // of the first
    double start = 0;  // in seconds from the first event of all
    double end = 0;
    int64_t count = 0;
    int64_t bytes = 0;
  };
  struct Lane {
    std::string device;
    std::string category;  // "kernel" or "transfer"
    std::vector<Span> spans;
  };
  struct Total {
    std::string name;
    std::string category;
    std::string device;
    int64_t count = 0;
    double seconds = 0;
    int64_t bytes = 0;
  };

  double seconds = 0;
  std::vector<Lane> lanes;
  std::vector<Total> totals;  // the longest first
};

// Reads what CLOCL_TRACE writes. A trace that was cut short gives the events before the cut.
Timeline timeline_from_trace(std::string_view trace);

}  // namespace clocl::report
