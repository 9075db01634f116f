// Printed text as lines of fields: numbers, words and single marks.
#pragma once

#include <string>
#include <string_view>

namespace clocl::check {

struct Field {
  enum class Kind { End, Text, Integer, Real };
  Kind kind = Kind::End;
  std::string_view space;  // the white space before it
  std::string_view text;

  bool is_number() const { return kind == Kind::Integer || kind == Kind::Real; }
  double value() const;
  // The worth of its last digit: 0.01 for "3.14", 100 for "1.5e3".
  double last_digit() const;
};

// Each takes its piece off the front of `text`. A line includes its line feed.
Field take_field(std::string_view& text);
std::string_view take_line(std::string_view& text);

// The line with every number as '#' and no white space.
std::string shape_of(std::string_view line);

// The part of `line` around `position`, short and fit for a message.
std::string excerpt(std::string_view line, size_t position = 0);

}  // namespace clocl::check
