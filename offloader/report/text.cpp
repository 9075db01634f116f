// The report for a terminal.
#include <fmt/format.h>

#include <algorithm>

#include "offloader/check/fields.h"
#include "offloader/report/report.h"
#include "offloader/search/samples.h"

namespace clocl::report {
namespace {

constexpr size_t kMostNestsInSummary = 10;

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const unsigned char c : text) {
    if (c > ' ' && c != 0x7f) {
      line += static_cast<char>(c);
    } else if (!line.empty() && line.back() != ' ') {
      line += ' ';
    }
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

// Quotes the user's lines, with the words in question underlined.
class Quoter {
 public:
  explicit Quoter(const std::map<std::string, std::string>& sources) {
    for (const auto& [file, text] : sources) {
      for (std::string_view rest = text; !rest.empty();) lines_[file].push_back(check::take_line(rest));
    }
  }

  std::string quote(const ir::Origin& origin) const {
    constexpr size_t kLongestLine = 200;
    const std::string words = on_one_line(origin.text);
    const auto file = lines_.find(origin.file);
    const bool known = file != lines_.end() && origin.line <= std::ssize(file->second);
    std::string line = known ? on_one_line(file->second[origin.line - 1]) : words;
    if (line.size() > kLongestLine) line = words;
    std::string text = fmt::format("{:6} | {}\n", origin.line, line);
    if (const size_t column = line.find(words); column != std::string::npos && !words.empty() && words != line) {
      text += fmt::format("       | {:{}}{:~<{}}\n", "", column, '^', words.size());
    }
    return text;
  }

 private:
  std::map<std::string, std::vector<std::string_view>> lines_;
};

std::string explain_loop(const Loop& loop, const Quoter& quoter) {
  const compiler::Verdict& verdict = loop.verdict;
  const std::string obstacle = verdict.obstacle ? verdict.obstacle->reason : "";
  const bool stays = verdict.kind == compiler::Verdict::Kind::Host && !obstacle.empty();
  std::string_view headline = stays ? obstacle : verdict.summary;
  const std::string kind = name_of(verdict.kind);
  if (headline.starts_with(kind + "; ")) headline.remove_prefix(kind.size() + 2);

  std::string text = fmt::format("{}: {}", location_of(loop.origin), kind);
  if (!headline.empty() && headline != kind) text += ": " + on_one_line(headline);
  text += fmt::format(" [{}]\n{:6} | {}\n", loop.id, loop.origin.line, on_one_line(loop.origin.text));
  const auto add = [&](const char* label, const std::string& remark) {
    if (!remark.empty()) text += fmt::format("       = {}: {}\n", label, on_one_line(remark));
  };
  if (verdict.obstacle) {
    const ir::Origin& where = verdict.obstacle->origin;
    if (where.line > 0 && where.file != loop.origin.file) {
      add("note", fmt::format("at {}: {}", location_of(where), where.text));
    } else if (where.line > 0 && where.line != loop.origin.line && !where.text.empty()) {
      text += quoter.quote(where);
    }
    if (headline.find(obstacle) == std::string_view::npos) add("obstacle", obstacle);
    add("help", verdict.obstacle->remedy);
  }
  if (verdict.kind == compiler::Verdict::Kind::InKernel) return text;
  for (const std::string& guard : merge_alike(verdict.guards)) add("guard", guard);
  for (const std::string& note : merge_alike(verdict.rounding)) add("rounding", note);
  return text;
}

std::string timing_line(const Timing& timing) {
  if (timing.bound) {
    return fmt::format(
        "speed-up at least {:.2f}x, whole process: {}{}\n", timing.bound->least_speedup(), in_words(*timing.bound),
        timing.metric.empty() ? "" : ", with the metric at " + timing.text(search::median(timing.offloaded)));
  }
  const Timing::Speedup speedup = timing.speedup();
  const auto side = [&](const std::vector<double>& samples) {
    return fmt::format("{} ({})", timing.text(search::median(samples)), count_of(std::ssize(samples), "run"));
  };
  return fmt::format("speed-up {:.2f}x ({:.2f} to {:.2f}), {}: original {}, offloaded {}\n", speedup.median,
                     speedup.lowest, speedup.highest, timing.metric.empty() ? "whole process" : "by the metric",
                     side(timing.original), side(timing.offloaded));
}

}  // namespace

std::string to_explanation(const Report& report) {
  std::string text;
  std::map<compiler::Verdict::Kind, int64_t> counts;
  const Quoter quoter(report.sources);
  const Loop* previous = nullptr;
  for (const Loop& loop : report.loops) {
    if (previous == nullptr || previous->function != loop.function || previous->origin.file != loop.origin.file) {
      text += fmt::format("{}{}: In function `{}`:\n", previous ? "\n" : "", loop.origin.file, loop.function);
    }
    text += explain_loop(loop, quoter);
    ++counts[loop.verdict.kind];
    previous = &loop;
  }
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(kind)));
  if (parts.empty()) return "The program has no loops.\n";
  return text + fmt::format("\n{}: {}\n", count_of(std::ssize(report.loops), "loop"), fmt::join(parts, ", "));
}

std::string to_summary(const Report& report) {
  std::string text = fmt::format("{}: {}\n", report.program, report.reason);
  size_t shown = 0;
  for (const Loop& loop : report.loops) {
    const bool inner = loop.parent && report.loops[*loop.parent].placed;
    if (!loop.placed || inner || ++shown > kMostNestsInSummary) continue;
    text += fmt::format("  {} in {}: on {}{}\n", location_of(loop.origin), loop.function, loop.placed->device.name,
                        loop.placed->follows_data ? ", when its data is there" : "");
  }
  if (shown > kMostNestsInSummary) text += fmt::format("  and {} more\n", shown - kMostNestsInSummary);
  if (report.offloaded && !report.timing.offloaded.empty()) text += timing_line(report.timing);
  if (report.offloaded) text += checks_in_brief(report) + "\n";
  for (const std::string& note : report.notes) text += "note: " + note + "\n";
  return text;
}

}  // namespace clocl::report
