#include "offloader/frontends/c/lowering/pragmas.h"

#include <clang/AST/Expr.h>

#include <algorithm>

namespace clocl::frontends::c::lowering {
namespace {

using Words = std::vector<std::string>;

bool begins_with(const Words& words, const Words& start) {
  return std::ranges::mismatch(start, words).in1 == start.end();
}

void add_listed(const Words& words, std::string_view clause, std::set<std::string>& names) {
  bool inside = false;
  for (const std::string& word : words) {
    inside = word == clause || (inside && word != ")");
    if (inside && word != clause) names.insert(word);
  }
}

// The counter of the loop and of those that are perfectly nested in it, if they are declared elsewhere.
void add_counters(const clang::Stmt* stmt, bool nested, std::set<std::string>& names) {
  const auto* loop = llvm::dyn_cast<clang::ForStmt>(stmt);
  if (loop == nullptr) return;
  const auto* start = llvm::dyn_cast_or_null<clang::BinaryOperator>(loop->getInit());
  if (const auto* name = start != nullptr ? llvm::dyn_cast<clang::DeclRefExpr>(start->getLHS()) : nullptr) {
    names.insert(name->getDecl()->getNameAsString());
  }
  if (nested) add_counters(loop->getBody()->IgnoreContainers(), true, names);
}

}  // namespace

Pragmas pragmas_before(const clang::Stmt& stmt, const UnitFacts& facts) {
  Pragmas result;
  if (facts.pragmas.empty()) return result;
  const auto [first, last] = facts.pragmas.equal_range(stmt.getBeginLoc().getRawEncoding());
  for (auto pragma = first; pragma != last; ++pragma) {
    const Words& words = pragma->second;
    if (words[0] == "clocl") {
      result.skip = true;
    } else if (begins_with(words, {"omp", "parallel", "for"})) {
      result.starts_threads = true;
      add_listed(words, "private", result.privates);
      add_listed(words, "firstprivate", result.privates);
      add_counters(&stmt, std::ranges::count(words, "collapse") > 0, result.privates);
      std::set<std::string> kept;
      add_listed(words, "lastprivate", kept);
      for (const std::string& name : kept) result.privates.erase(name);
    } else if (words.size() > 1 && words[1] != "simd" && words[1] != "atomic" && words[1] != "critical") {
      result.starts_threads = true;
      result.irregular = "omp " + words[1];
    }
  }
  return result;
}

}  // namespace clocl::frontends::c::lowering
