// What every reader of a stored JSON format needs beyond nlohmann's library, which limits nothing, wraps or truncates
// a number that does not fit, and takes any value for a list.
#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace clocl::formats {

class JsonError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The message, without nlohmann's "[json.exception.parse_error.101] ".
inline std::string problem_of(const std::exception& error) {
  const std::string message = error.what();
  return message.starts_with("[json.") ? message.substr(message.find(' ') + 1) : message;
}

// docs/limits.md lists those of each format.
struct JsonLimits {
  size_t megabytes;
  int depth;  // of lists and objects

  // Before parsing. The parser's own callback could count levels, but makes a list of objects take quadratic time.
  void check(std::string_view text) const {
    if (text.size() > megabytes << 20) throw JsonError("it has more than " + std::to_string(megabytes) + " MB");
    int open = 0;
    bool quoted = false;
    for (size_t at = 0; at < text.size(); ++at) {
      const char letter = text[at];
      if (letter == '\\') ++at;
      if (letter == '"') quoted = !quoted;
      if (quoted) continue;
      if (letter == ']' || letter == '}') --open;
      if ((letter == '[' || letter == '{') && ++open > depth) {
        throw JsonError("it is nested too deeply (more than " + std::to_string(depth) + " levels deep)");
      }
    }
  }
};

template <std::integral T, class Json>
T integer_in(const Json& json) {
  const bool fits = json.is_number_unsigned()
                        ? std::in_range<T>(json.template get<uint64_t>())
                        : json.is_number_integer() && std::in_range<T>(json.template get<int64_t>());
  if (!fits) throw JsonError("expected an integer within range");
  return json.template get<T>();
}

template <class Json>
const typename Json::array_t& list_in(const Json& json) {
  if (!json.is_array()) throw JsonError("expected a list");
  return json.template get_ref<const typename Json::array_t&>();
}

}  // namespace clocl::formats
