#include "offloader/rewrite/barriers.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <span>

#include "offloader/rewrite/sharing.h"

namespace clocl::rewrite {
namespace {

bool is_call(const Node& node) {
  return node.name == "SgFunctionCallExp" && node.parent->name == "SgExprStatement" && node.parent->has("line");
}

// Follows the threads from the end of a loop until they have to wait.
class Stretch {
 public:
  explicit Stretch(const Document& document) : document_(document) {}

  // Its work is shared among threads that were there before.
  bool is_shared(const Node& node) const {
    const auto shares = [](const Directive& directive) {
      return directive.shares_work() && !directive.has("parallel");
    };
    return is_loop(node) && std::ranges::any_of(directives_on(node, document_), shares);
  }

  // Null if the threads wait at the loop's end.
  const Node* nowait_of(const Node& loop) const {
    for (const Directive& directive : directives_on(loop, document_)) {
      if (directive.has("nowait")) return &directive.node();
    }
    const auto end = std::ranges::find_if(
        loop.children, [&](const Node& line) { return line.attribute("pos") == kAfter && says(line, {"nowait"}); });
    return end == loop.children.end() ? nullptr : &*end;
  }

  // The shared loops that may come next. Null stands for those of another routine.
  Loops loops_after(const Node& loop) {
    reached_.clear();
    for (const Node* place = &loop; !is_routine(*place); place = place->parent) {
      const Node& around = *place->parent;
      if (!around.is_list()) continue;
      if (meets_barrier({place + 1, around.children.data() + around.children.size()})) return reached_;
      const auto starts_threads = [&](const Node* line) { return says(*line, {"parallel"}); };
      if (around.parent->is_list() && std::ranges::any_of(lines_before(around), starts_threads)) return reached_;
      if (is_any_loop(*around.parent)) meets_barrier(around.children);
    }
    reached_.push_back(nullptr);
    return reached_;
  }

  // Its threads were started by a caller.
  bool is_orphaned(const Node& loop) const {
    const auto starts_threads = [&](const Node& line) { return line.begin < loop.begin && says(line, {"parallel"}); };
    return is_shared(loop) && find_all(*enclosing(loop, is_routine), starts_threads).empty();
  }

 private:
  bool says(const Node& line, std::initializer_list<const char*> words) const {
    if (!Directive::is_one(line)) return false;
    const Directive directive(line, document_);
    return directive.is_openmp() && std::ranges::all_of(words, [&](const char* word) { return directive.has(word); });
  }

  bool meets_barrier(std::span<const Node> statements) {
    const auto is_barrier = [&](const Node& line) {
      return line.attribute("pos") != kAfter && (says(line, {"barrier"}) || says(line, {"end", "parallel"}));
    };
    for (const Node& statement : statements) {
      const auto stands_before = [&](const Node& line) { return line.attribute("pos") == kBefore && is_barrier(line); };
      if (std::ranges::any_of(statement.children, stands_before)) return true;
      if (statement.attribute("pos") != kBefore && is_barrier(statement)) return true;
      const Loops inside = find_all(statement, [&](const Node& node) { return is_shared(node); });
      reached_.insert(reached_.end(), inside.begin(), inside.end());
      if (!is_shared(statement) && !find_all(statement, is_call).empty()) reached_.push_back(nullptr);
      if (is_shared(statement) && nowait_of(statement) == nullptr) return true;
    }
    return false;
  }

  const Document& document_;
  Loops reached_;
};

// A name in the loop whose value comes from the thread's number, or nothing. This goes by the routine's text, so that
// it also sees `!$ me = omp_get_thread_num()`.
std::string thread_number_in(const Node& loop, const Document& document) {
  static const std::regex kAssignment(R"((\w{1,255})\s{0,99}=(?!=)([^;\n]{0,999}))");  // it recurses
  const auto spelling = [&](const Node& node) {
    return document.form().fortran ? lower_case(document.text_of(node)) : std::string(document.text_of(node));
  };
  std::vector<std::string> names = {"omp_get_thread_num"};
  const std::string routine = spelling(*enclosing(loop, is_routine));
  if (has_word(spelling(loop), names[0])) return names[0];
  const std::set<std::string> used = names_in(loop);
  for (size_t next = 0; next < names.size() && has_word(routine, names[0]); ++next) {
    if (used.contains(names[next])) return names[next];
    for (std::sregex_iterator match(routine.begin(), routine.end(), kAssignment), end; match != end; ++match) {
      const std::string target = match->str(1);
      if (has_word(match->str(2), names[next]) && target != loop.attribute("counter") &&
          std::ranges::count(names, target) == 0) {
        names.push_back(target);
      }
    }
  }
  return "";
}

}  // namespace

std::string why_threads_must_stay(const Node& loop, const Document& document) {
  if (const std::string name = thread_number_in(loop, document); !name.empty())
    return fmt::format("`{}` depends on the thread's number, so it may matter which thread runs an iteration", name);
  if (std::string reason = document.thread_state_in(loop).obstacle; !reason.empty()) return reason;
  if (const std::string name = handed_on_in(loop, document); !name.empty())
    return fmt::format("each thread hands `{}` on from one iteration to its next, or may do so", name);
  Stretch stretch(document);
  const Node& routine = *enclosing(loop, is_routine);
  const bool is_orphaned = stretch.is_orphaned(loop);
  for (const Node* earlier :
       find_all(is_orphaned ? document.root() : routine, [&](const Node& node) { return stretch.is_shared(node); })) {
    const Node* nowait = stretch.nowait_of(*earlier);
    const Loops later = nowait != nullptr ? stretch.loops_after(*earlier) : Loops{};
    const auto may_be_this = [&](const Node* next) {
      return earlier == &loop || next == &loop || (is_orphaned && !next);
    };
    if (std::ranges::none_of(later, may_be_this)) continue;
    return fmt::format(
        "no barrier follows the NOWAIT on line {}, so each thread may rely on getting the same iterations in the next "
        "loop",
        nowait->attribute("line"));
  }
  return "";
}

}  // namespace clocl::rewrite
