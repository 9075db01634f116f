#include "offloader/check/metric.h"

#include <cmath>
#include <regex>

#include "offloader/check/fields.h"

namespace clocl::check {

struct Metric::Pattern {
  static constexpr size_t kLongestLine = 2000;  // std::regex recurses once per character

  std::optional<Field> find_in(std::string_view line) const {
    if (line.ends_with('\r')) line.remove_suffix(1);
    std::cmatch match;
    if (line.size() > kLongestLine || !std::regex_search(line.begin(), line.end(), match, expression)) {
      return std::nullopt;
    }
    const char* const start = match[match.size() > 1 && match[1].matched ? 1 : 0].first;
    // Fields are taken from the start of the line, so that a group that stops short still gives the whole number.
    for (Field field = take_field(line); field.kind != Field::Kind::End; field = take_field(line)) {
      if (line.data() > start && field.is_number() && !std::isnan(field.value())) return field;
    }
    return std::nullopt;
  }

  std::regex expression;
};

Metric::Metric(const std::string& pattern) try : pattern_(std::make_shared<Pattern>(Pattern{std::regex(pattern)})) {
} catch (const std::regex_error& error) {
  throw std::invalid_argument(error.what());
}

std::optional<Metric::Reading> Metric::read(const Results& results) const {
  for (const char* output : {kStandardOutput, kStandardError}) {
    const process::MappedFile file(results.outputs.at(output));
    for (std::string_view rest = file.bytes(); !rest.empty();) {
      if (rest.ends_with('\n')) rest.remove_suffix(1);
      const size_t start = rest.rfind('\n') + 1;
      if (const std::optional<Field> field = pattern_->find_in(rest.substr(start))) {
        return Reading{field->value(), output, static_cast<size_t>(field->text.data() - file.bytes().data())};
      }
      rest = rest.substr(0, start);
    }
  }
  return std::nullopt;
}

}  // namespace clocl::check
