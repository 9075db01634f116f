#include "offloader/check/fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace clocl::check {
namespace {

// These ignore the locale, and are inlined: outputs run to hundreds of megabytes.
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80) != 0; }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_sign(char c) { return c == '-' || c == '+'; }

struct Scanner {
  std::string_view text;

  char at(size_t index) const { return index < text.size() ? text[index] : '\0'; }

  size_t after_digits(size_t index) const {
    while (is_digit(at(index))) ++index;
    return index;
  }

  size_t after_word(size_t index) const {
    while (is_letter(at(index)) || is_digit(at(index))) ++index;
    return index;
  }

  // A time of day is one field, since any one of its parts can repeat by chance.
  bool is_time_of_day() const { return at(2) == ':' && at(5) == ':' && after_digits(0) == 2 && after_digits(3) == 5; }

  std::pair<Field::Kind, size_t> number(size_t start) const {
    const size_t integer_end = after_digits(start);
    size_t end = at(integer_end) == '.' && is_digit(at(integer_end + 1)) ? after_digits(integer_end + 1) : integer_end;
    if (const size_t exponent = end + 1 + is_sign(at(end + 1)); (at(end) | 0x20) == 'e' && is_digit(at(exponent))) {
      end = after_digits(exponent);
    }
    return {end == integer_end ? Field::Kind::Integer : Field::Kind::Real, end};
  }

  std::pair<Field::Kind, size_t> field() const {
    if (text.empty()) return {Field::Kind::End, 0};
    if (is_time_of_day()) return {Field::Kind::Text, after_digits(6)};
    if (at(0) == '0' && at(1) == 'x') return {Field::Kind::Text, after_word(0)};
    const size_t start = is_sign(at(0)) ? 1 : 0;
    if (is_digit(at(start)) || (at(start) == '.' && is_digit(at(start + 1)))) return number(start);
    const std::string_view word = text.substr(start, after_word(start) - start);
    if (word == "inf" || word == "nan" || word == "INF" || word == "NAN") return {Field::Kind::Real, start + 3};
    return {Field::Kind::Text, start == 0 && !word.empty() ? word.size() : 1};
  }
};

}  // namespace

double Field::value() const {
  double result = NAN;
  const char* const first = text.data() + text.starts_with('+');
  if (std::from_chars(first, text.data() + text.size(), result).ec == std::errc::result_out_of_range) {
    result = std::strtod(std::string(text).c_str(), nullptr);
  }
  return result;
}

double Field::last_digit() const {
  const size_t exponent = std::min(text.find_first_of("eE"), text.size());
  const size_t point = text.find('.');
  const double decimals = point < exponent ? static_cast<double>(exponent - point - 1) : 0;
  const double power = exponent < text.size() ? Field{.text = text.substr(exponent + 1)}.value() : 0;
  return std::pow(10.0, power - decimals);
}

Field take_field(std::string_view& text) {
  size_t start = 0;
  while (start < text.size() && is_space(text[start])) ++start;
  const auto [kind, size] = Scanner{text.substr(start)}.field();
  const Field field{kind, text.substr(0, start), text.substr(start, size)};
  text.remove_prefix(start + size);
  return field;
}

std::string_view take_line(std::string_view& text) {
  const size_t end = text.find('\n');
  const std::string_view line = end == std::string_view::npos ? text : text.substr(0, end + 1);
  text.remove_prefix(line.size());
  return line;
}

std::string shape_of(std::string_view line) {
  std::string shape;
  for (Field field = take_field(line); field.kind != Field::Kind::End; field = take_field(line)) {
    shape += field.is_number() ? "#" : field.text;
  }
  return shape;
}

std::string excerpt(std::string_view line, size_t position) {
  constexpr size_t kBefore = 50;
  constexpr size_t kWidth = 90;
  const size_t start = position > kBefore ? position - kBefore : 0;
  std::string text(line.substr(start, kWidth));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  text.erase(0, text.find_first_not_of(' '));
  return (start > 0 ? "..." : "") + text + (start + kWidth + 1 < line.size() ? "..." : "");
}

}  // namespace clocl::check
