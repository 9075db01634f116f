#include "offloader/frontends/c/host/insertions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

namespace clocl::frontends::c::host {

std::string_view newline_of(std::string_view text) {
  const size_t first = text.find('\n');
  return first != std::string_view::npos && first > 0 && text[first - 1] == '\r' ? "\r\n" : "\n";
}

std::string with_insertions(const std::string& file, std::string_view text, const Insertions& insertions) {
  std::vector<const Insertion*> outer_first;
  for (auto each = insertions.lower_bound({{file}}); each != insertions.end() && each->span.file == file; ++each) {
    outer_first.push_back(&*each);
  }
  std::ranges::stable_sort(outer_first, {}, [](const Insertion* each) {
    return std::tuple(each->span.begin, each->span.begin != each->span.end, ~each->span.end, each->layer);
  });
  struct Gap {
    std::string closings;
    std::string openings;
  };
  std::map<unsigned, Gap> gaps;
  for (const Insertion* each : outer_first) {
    gaps[each->span.begin].openings += each->opening;
    gaps[each->span.end].closings.insert(0, each->closing);
  }

  std::string result;
  size_t copied = 0;
  size_t line = 1;
  for (const auto& [offset, gap] : gaps) {
    const std::string_view piece = text.substr(copied, offset - copied);
    line += std::ranges::count(piece, '\n');
    copied = offset;
    result.append(piece).append(gap.closings).append(gap.openings);
    if (text.substr(offset).starts_with('#')) {  // a directive must start its line
      if (result.ends_with(' ')) result.pop_back();
      result += fmt::format("{0}#line {1}{0}", newline_of(text), line);
    }
  }
  return result.append(text.substr(copied));
}

}  // namespace clocl::frontends::c::host
