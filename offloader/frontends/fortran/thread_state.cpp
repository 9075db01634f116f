#include "offloader/frontends/fortran/thread_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <sstream>

#include "offloader/frontends/fortran/intrinsics.h"

namespace clocl::frontends::fortran {
namespace {

// What follows `sentinel` on the lines that start with it, joined, in lower case, without comments.
std::string after_sentinel(std::string_view text, const std::regex& sentinel) {
  constexpr size_t kLongestSearched = 200;  // std::regex recurses for each character
  std::string joined;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    const std::string start = line.substr(0, kLongestSearched);
    std::smatch match;
    if (!std::regex_search(start, match, sentinel, std::regex_constants::match_continuous)) continue;
    line.erase(0, match.length());
    for (const unsigned char letter : line.substr(0, line.find('!'))) joined += static_cast<char>(std::tolower(letter));
    joined += ' ';
  }
  return joined;
}

void add_words(const std::string& text, std::set<std::string>& words) {
  static const std::regex kWord(R"(/\w{1,99}/|\w{1,99})");
  words.insert(std::sregex_token_iterator(text.begin(), text.end(), kWord), {});
}

void add_names(const Syntax& syntax, const ParseTree& tree, std::set<std::string>& names) {
  walk(syntax, [&](const Syntax& part) {
    if (part.kind == "Name") names.insert(text_of(part, tree));
    return !is_any(part, {"UseStmt", "CommonStmt", "TypeDeclarationStmt"});
  });
}

// The procedures that it calls by name, as far as they can be told from intrinsic ones.
void add_calls(const Syntax& syntax, const Scope* scope, const Scopes& scopes, std::set<std::string>& names) {
  if (const Scope* inner = scopes.opened_by(syntax)) scope = inner;
  for (const Syntax& part : syntax.children) {
    add_calls(part, scope, scopes, names);
    if (part.kind != "Call" || part.children[0].kind != "Name") continue;
    const std::string name = text_of(part.children[0], *scope->tree);
    const Symbol* symbol = scopes.look_up(name, *scope).symbol;
    const bool is_data = symbol != nullptr && (symbol->rank > 0 || symbol->alias || symbol->components != nullptr);
    const bool is_users = syntax.kind == "CallStmt" || symbol != nullptr || scopes.type_of(name, symbol, *scope).scalar;
    if (is_users && !is_data && !is_pure_intrinsic(name) && !is_inquiry(name) && !name.starts_with("omp_"))
      names.insert(name);
  }
}

std::string unseen_name_in(const Loop& loop, const Scopes& scopes) {
  std::string reason;
  walk(*loop.syntax, [&](const Syntax& part) {
    const bool refers = is_any(part, {"Expr", "Variable", "Call", "ArrayElement", "StructureComponent"});
    if (!refers || part.children.empty() || part.children[0].kind != "Name") return reason.empty();
    const std::string name = text_of(part.children[0], *loop.scope->tree);
    const std::string module = scopes.look_up(name, *loop.scope).unseen_module;
    if (reason.empty() && !module.empty() && !(part.kind == "Call" && (is_pure_intrinsic(name) || is_inquiry(name))))
      reason = may_come_from(name, module);
    return reason.empty();
  });
  return reason;
}

}  // namespace

void ThreadState::add_directives(std::string_view text) {
  static const std::regex kSentinel(R"((?:[c*!]\$omp\S?(?=[\s(]|threadprivate)|\s*!\$omp))", std::regex::icase);
  std::string words = after_sentinel(text, kSentinel);
  std::erase_if(words, [](unsigned char letter) { return letter == '&' || std::isspace(letter) != 0; });
  constexpr std::string_view kKeyword = "threadprivate(";
  for (size_t at = words.find(kKeyword); at != words.npos; at = words.find(kKeyword, at)) {
    at += kKeyword.size();
    add_words(words.substr(at, words.find(')', at) - at), listed_);
  }
}

void ThreadState::add_procedures(const ParseTree& tree, std::string_view text, const Scopes& scopes) {
  static const std::regex kConditional(R"((?:[c*]|\s*!)\$[\s&])", std::regex::icase);
  add_calls(tree.program, nullptr, scopes, called_);
  walk(tree.program, [&](const Syntax& part) {
    if (const Syntax* block = part.kind == "CommonStmt::Block" ? child(part, "Name") : nullptr) {
      for (const Syntax& object : part.children) {
        if (object.kind == "CommonBlockObject")
          blocks_.emplace(text_of(object.children[0], tree), '/' + text_of(*block, tree) + '/');
      }
    }
    const bool has_code = is_any(part, {"FunctionSubprogram", "SubroutineSubprogram", "SeparateModuleSubprogram"});
    const bool renames = is_any(part, {"InterfaceBlock", "TypeBoundProcDecl", "TypeBoundGenericStmt", "Rename::Names"});
    if (!has_code && !renames) return true;
    const Syntax* name = has_code ? child(content_of(part.children[0]), "Name") : descendant(part.children[0], "Name");
    if (name == nullptr) return true;
    std::set<std::string>& names = mentions_[text_of(*name, tree)];
    add_names(part, tree, names);
    const Provenance first = tree.provenance.at(part.begin), last = tree.provenance.at(part.end - 1);
    if (has_code && first.kind == Provenance::Kind::File && last.kind == Provenance::Kind::File)
      add_words(after_sentinel(text.substr(first.offset, last.offset - first.offset), kConditional), names);
    return true;
  });
}

std::string ThreadState::why_per_thread(const std::string& name) const {
  if (name == "omp_get_thread_num") return "the thread's number";
  if (name == "random_number") return "`random_number`, which has a sequence for each thread";
  const auto [first, end] = blocks_.equal_range(name);
  const bool is_in_block = std::any_of(first, end, [&](const auto& block) { return listed_.contains(block.second); });
  return is_in_block || listed_.contains(name) ? fmt::format("the THREADPRIVATE `{}`", name) : "";
}

ThreadUse ThreadState::reached_by(const Loop& loop, const Scopes& scopes) const {
  std::set<std::string> own, seen;
  add_names(*loop.syntax, *loop.scope->tree, own);
  for (const std::string& start : own) {
    for (std::vector<std::string> waiting = {start}; !waiting.empty();) {
      const std::string name = std::move(waiting.back());
      waiting.pop_back();
      if (!seen.insert(name).second) continue;
      if (const std::string state = why_per_thread(name); !state.empty())
        return {uses_thread_state(name == start ? "" : start, state)};
      if (const auto known = mentions_.find(name); known != mentions_.end())
        waiting.insert(waiting.end(), known->second.begin(), known->second.end());
    }
  }
  const auto unseen = std::ranges::find_if(
      seen, [&](const std::string& name) { return called_.contains(name) && !mentions_.contains(name); });
  return {unseen_name_in(loop, scopes), unseen == seen.end() ? "" : *unseen};
}

}  // namespace clocl::frontends::fortran
