// Markup in which text cannot become anything else: only a string literal is taken as HTML.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace clocl::report {

class Html {
 public:
  Html() = default;

  // Fills each {} of `markup`. Numbers and Html go in as they are; anything else is escaped, also for use in a quoted
  // attribute.
  template <size_t kSize, class... Values>
  explicit Html(const char (&markup)[kSize], const Values&... values)
      : markup_(fmt::format(fmt::runtime(markup), safe(values)...)) {}

  template <size_t kSize, class... Values>
  Html& add(const char (&markup)[kSize], const Values&... values) {
    markup_ += Html(markup, values...).markup_;
    return *this;
  }

  // Text in which `this` is set as code.
  static Html prose(std::string_view text);

  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  static std::string safe(std::string_view text);
  static std::string_view safe(const Html& html) { return html.markup_; }
  template <class Number>
    requires std::is_arithmetic_v<Number>
  static Number safe(Number number) {
    return number;
  }

  std::string markup_;
};

}  // namespace clocl::report
