#include "offloader/check/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "offloader/check/fields.h"

namespace clocl::check {
namespace {

constexpr size_t kMostMaskedFields = 200'000;  // with more, the text is noise, and the mask would be as large as it
constexpr size_t kMostMaskedLinesShown = 20;
constexpr int kMostMismatches = 1000;
constexpr size_t kShortestArray = 16;
// Numbers below this fraction of rtol are rounding noise, such as the error that a verification prints.
constexpr double kNoiseFraction = 0.01;

// The lines that a mask's shapes leave.
class KeptLines {
 public:
  KeptLines(std::string_view text, const TextMask& mask) : rest_(text), mask_(mask) {}

  // Empty at the end.
  std::string_view next() {
    std::string_view line;
    do {
      line = take_line(rest_);
      ++number_;
    } while (!line.empty() && !mask_.shapes.empty() && mask_.shapes.contains(shape_of(line)));
    ++taken_;
    return line;
  }

  // Of the line that next() gave last.
  size_t number() const { return number_; }
  size_t position() const { return taken_ - 1; }
  const TextMask::Line& mask() const {
    static const TextMask::Line kNothing;
    const auto found = mask_.lines.find(position());
    return found == mask_.lines.end() ? kNothing : found->second;
  }

 private:
  std::string_view rest_;
  const TextMask& mask_;
  size_t number_ = 0;
  size_t taken_ = 0;
};

size_t count_lines(std::string_view text) {
  return std::count(text.begin(), text.end(), '\n') + (!text.empty() && !text.ends_with('\n'));
}

std::set<std::string> unsteady_shapes(std::string_view first, std::string_view second) {
  std::map<std::string, int64_t> surplus;
  while (!first.empty()) ++surplus[shape_of(take_line(first))];
  while (!second.empty()) --surplus[shape_of(take_line(second))];
  std::set<std::string> shapes;
  for (const auto& [shape, count] : surplus) {
    if (count != 0) shapes.insert(shape);
  }
  return shapes;
}

size_t count_fields(std::string_view line) {
  size_t count = 0;
  while (take_field(line).kind != Field::Kind::End) ++count;
  return count;
}

TextMask::Line differing_fields(std::string_view first, std::string_view second) {
  TextMask::Line mask;
  const bool aligned = count_fields(first) == count_fields(second);
  for (size_t index = 0; !first.empty() || !second.empty(); ++index) {
    const Field one = take_field(first);
    const Field other = take_field(second);
    if (one.text == other.text) continue;
    if (!aligned && !(one.is_number() && other.is_number())) {
      mask.rest = index;
      break;
    }
    mask.fields.insert(index);
    if (mask.fields.size() > kMostMaskedFields) break;
  }
  return mask;
}

class TextComparer {
 public:
  TextComparer(std::string_view expected, const Tolerance& tolerance) : expected_(expected), tolerance_(tolerance) {}

  // False once there is no point in going on.
  bool compare_lines(std::string_view expected, std::string_view actual, const KeptLines& place) {
    const TextMask::Line& mask = place.mask();
    bool width_may_differ = false;
    std::string_view wanted_rest = expected;
    std::string_view found_rest = actual;
    for (size_t index = 0; index < mask.rest; ++index) {
      const Field wanted = take_field(wanted_rest);
      const Field found = take_field(found_rest);
      const bool differs = wanted.text != found.text;
      // Padding changes with a number's width. Elsewhere spaces count: they may be the pixels of a picture.
      const bool spaced_alike = differs || width_may_differ || wanted.space == found.space;
      const bool masked = mask.covers(index) && found.kind != Field::Kind::End;
      if (!spaced_alike || (differs && !masked && !close_enough(wanted, found))) {
        if (result_.same()) {
          result_.mismatch = fmt::format("line {} is \"{}\" where the original has \"{}\"", place.number(),
                                         excerpt(actual, found.text.data() - actual.data()),
                                         excerpt(expected, wanted.text.data() - expected.data()));
        }
        if (!wanted.is_number() || !found.is_number() || ++mismatches_ == kMostMismatches) return false;
      }
      if (wanted.kind == Field::Kind::End) break;
      width_may_differ = differs;
    }
    return true;
  }

  Comparison& result() { return result_; }

 private:
  bool close_enough(const Field& wanted, const Field& found) {
    if (!wanted.is_number() || !found.is_number()) return false;
    const double expected = wanted.value();
    const double actual = found.value();
    if (wanted.kind == Field::Kind::Integer && found.kind == Field::Kind::Integer) return expected == 0 && actual == 0;
    if (!std::isfinite(expected) || !std::isfinite(actual)) {
      return expected == actual || (std::isnan(expected) && std::isnan(actual));
    }
    const double error = std::abs(actual - expected);
    const double excess = error - tolerance_.relative() * std::abs(expected);
    // The next possible difference is two in the last digit, so 1.5 leaves room for the subtraction's own rounding.
    if (excess <= 0 || error <= 1.5 * std::min(wanted.last_digit(), found.last_digit()) ||
        excess <= absolute_tolerance(wanted, std::max(std::abs(expected), std::abs(actual)))) {
      ++result_.rounded_numbers;
      return true;
    }
    result_.largest_deviation = std::max(result_.largest_deviation, error / std::abs(expected));
    return false;
  }

  double absolute_tolerance(const Field& wanted, double magnitude) {
    if (tolerance_.atol) return *tolerance_.atol;
    const size_t offset = wanted.text.data() - expected_.data();
    if (offset >= array_end_) find_array_around(offset);
    if (array_scale_) return tolerance_.relative() * *array_scale_;
    return magnitude < kNoiseFraction * tolerance_.relative() ? 2 * magnitude : 0;
  }

  // A printed array is a long stretch of floating-point numbers with no word among them.
  void find_array_around(size_t offset) {
    const auto in_array = [](char c) { return (c | 0x20) < 'a' || (c | 0x20) > 'z' || (c | 0x20) == 'e'; };
    size_t start = offset;
    while (start > 0 && in_array(expected_[start - 1])) --start;
    for (array_end_ = offset; array_end_ < expected_.size() && in_array(expected_[array_end_]);) ++array_end_;
    size_t count = 0;
    double largest = 0;
    for (std::string_view rest = expected_.substr(start, array_end_ - start); !rest.empty();) {
      if (const Field field = take_field(rest); field.kind == Field::Kind::Real) {
        ++count;
        largest = std::max(largest, std::abs(field.value()));
      }
    }
    array_scale_ = count >= kShortestArray && std::isfinite(largest) ? std::optional(largest) : std::nullopt;
  }

  std::string_view expected_;
  const Tolerance& tolerance_;
  Comparison result_;
  int mismatches_ = 0;
  size_t array_end_ = 0;
  std::optional<double> array_scale_;
};

void survey_line(std::string_view line, const KeptLines& place, TextSurvey& survey, process::Digest& digest) {
  const TextMask::Line& mask = place.mask();
  const bool whole = mask.fields.empty() && mask.rest == TextMask::Line{}.rest;
  if (whole) digest.add(line);
  std::string shown;
  std::optional<size_t> first_masked;
  for (size_t index = 0; !line.empty(); ++index) {
    const Field field = take_field(line);
    if (field.kind == Field::Kind::End) break;
    const bool masked = mask.covers(index);
    ++(masked ? survey.masked_fields : field.is_number() ? survey.numbers : survey.words);
    if (whole) continue;
    if (masked && !first_masked) first_masked = shown.size();
    if (!masked) digest.add(field.text);
    shown += fmt::format(fmt::runtime(masked ? "{}[{}]" : "{}{}"), field.space, field.text);
  }
  if (first_masked && survey.masked_lines.size() < kMostMaskedLinesShown) {
    survey.masked_lines.push_back(fmt::format("line {}: {}", place.number(), excerpt(shown, *first_masked)));
  }
}

}  // namespace

TextMask find_text_mask(std::string_view first, std::string_view second) {
  TextMask mask;
  if (first == second) return mask;
  if (count_lines(first) != count_lines(second)) mask.shapes = unsteady_shapes(first, second);
  KeptLines first_lines(first, mask);
  KeptLines second_lines(second, mask);
  size_t masked = mask.shapes.size();
  for (std::string_view line = first_lines.next(); !line.empty(); line = first_lines.next()) {
    if (const std::string_view other = second_lines.next(); other != line) {
      masked += 1 + (mask.lines[first_lines.position()] = differing_fields(line, other)).fields.size();
    }
    if (masked > kMostMaskedFields) return {.everything = true};
  }
  return mask;
}

void mask_field_at(TextMask& mask, std::string_view text, size_t offset) {
  const char* const byte = text.data() + offset;
  KeptLines lines(text, mask);
  for (std::string_view line = lines.next(); !line.empty() && line.data() <= byte; line = lines.next()) {
    if (line.data() + line.size() <= byte) continue;
    size_t index = 0;
    for (take_field(line); line.data() <= byte; take_field(line)) ++index;
    mask.lines[lines.position()].fields.insert(index);
  }
}

Comparison compare_text(std::string_view expected, std::string_view actual, const TextMask& mask,
                        const Tolerance& tolerance) {
  if (mask.everything || expected == actual) return {};
  TextComparer comparer(expected, tolerance);
  Comparison& result = comparer.result();
  KeptLines expected_lines(expected, mask);
  KeptLines actual_lines(actual, mask);
  while (true) {
    const std::string_view wanted = expected_lines.next();
    const std::string_view found = actual_lines.next();
    if (wanted.empty() != found.empty() && result.same()) {
      result.mismatch =
          found.empty() ? fmt::format("line {}, \"{}\", is missing", expected_lines.number(), excerpt(wanted))
                        : fmt::format("line {}, \"{}\", is not in the original", actual_lines.number(), excerpt(found));
    }
    if (wanted.empty() || found.empty()) return result;
    if (wanted != found && !comparer.compare_lines(wanted, found, expected_lines)) return result;
  }
}

TextSurvey survey_text(std::string_view text, const TextMask& mask, process::Digest& digest) {
  if (mask.everything) return {.masked_lines = {"all of it"}};
  TextSurvey survey;
  for (const std::string& shape : mask.shapes) {
    if (survey.masked_lines.size() == kMostMaskedLinesShown) break;
    survey.masked_lines.push_back(fmt::format("every line like \"{}\", since their number varies", excerpt(shape)));
  }
  KeptLines lines(text, mask);
  for (std::string_view line = lines.next(); !line.empty(); line = lines.next())
    survey_line(line, lines, survey, digest);
  return survey;
}

}  // namespace clocl::check
