#include "runtime/query/lexer.h"

#include <algorithm>
#include <utility>

#include "devices/error.h"

namespace clocl::query {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

bool in_word(char c) {
  const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
  return letter || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

Token Lexer::scan(size_t position) const {
  const size_t begin = std::min(text_.find_first_not_of(kBlanks, position), text_.size());
  const std::string_view rest = text_.substr(begin);
  if (rest.empty()) return {Token::Kind::kEnd, "", begin, begin};

  if (rest[0] == '"' || rest[0] == '\'') {
    const size_t close = rest.find(rest[0], 1);
    if (close == std::string_view::npos) complain(begin, "this quote is never closed");
    return {Token::Kind::kQuoted, lower_case(rest.substr(1, close - 1)), begin, begin + close + 1};
  }
  for (const std::string_view symbol : {"==", "!=", "<>", "<=", ">=", "=", "<", ">", "(", ")", ","}) {
    if (rest.starts_with(symbol)) return {Token::Kind::kSymbol, std::string(symbol), begin, begin + symbol.size()};
  }
  const size_t length = std::find_if_not(rest.begin(), rest.end(), in_word) - rest.begin();
  if (length == 0) complain(begin, fmt::format("unexpected character '{}'", rest[0]));
  return {Token::Kind::kWord, lower_case(rest.substr(0, length)), begin, begin + length};
}

Token Lexer::take() { return std::exchange(next_, scan(next_.end)); }

bool Lexer::accept(std::string_view text) {
  if (next_.kind == Token::Kind::kQuoted || next_.text != text) return false;
  take();
  return true;
}

void Lexer::reject(const Token& found, std::string_view expected) const {
  const std::string_view spelling = text_.substr(found.begin, std::min<size_t>(found.end - found.begin, 60));
  const std::string what = found.kind == Token::Kind::kEnd ? "the end of the query" : fmt::format("'{}'", spelling);
  complain(found.begin, fmt::format("expected {}, found {}", expected, what));
}

void Lexer::complain(size_t position, std::string_view problem) const {
  constexpr size_t kContext = 100;
  const auto characters = [](std::string_view text) {
    return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });
  };
  const size_t first = position - std::min(position, kContext);
  std::string excerpt(text_.substr(first, position - first + kContext));
  std::replace_if(
      excerpt.begin(), excerpt.end(), [](char c) { return kBlanks.find(c) != std::string_view::npos; }, ' ');
  fail(CL_INVALID_VALUE, "device query, column {}: {}\n  {}\n  {}^", characters(text_.substr(0, position)) + 1, problem,
       excerpt, std::string(characters(text_.substr(first, position - first)), ' '));
}

}  // namespace clocl::query
