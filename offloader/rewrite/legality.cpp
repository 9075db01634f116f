#include "offloader/rewrite/legality.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "offloader/frontends/fortran/intrinsics.h"
#include "offloader/rewrite/barriers.h"
#include "offloader/rewrite/sharing.h"

namespace clocl::rewrite {
namespace {

constexpr const char* kNoDirective = "it has no OpenMP loop directive";
constexpr const char* kSeveralBuilds = "it has several OpenMP directives, for different builds";

bool differ_by_build(const std::vector<Directive>& directives) {
  return directives.size() > 1 || directives[0].has_branches();
}

std::string hidden_directive_on(const Node& loop) {
  return loop.has("marked") ? fmt::format("the macro before line {} may be a directive", loop.attribute("line")) : "";
}

std::vector<Directive> directives_in(const Node& root, const Document& document) {
  std::vector<const Node*> nodes = find_all(root, Directive::is_one);
  std::ranges::sort(nodes, {}, &Node::begin);
  std::vector<Directive> directives;
  for (const Node* node : nodes) directives.emplace_back(*node, document);
  return directives;
}

// The first of the reasons that is not empty. Later ones are not asked for.
std::string first_of(std::initializer_list<std::function<std::string()>> reasons) {
  for (const auto& ask : reasons) {
    if (std::string reason = ask(); !reason.empty()) return reason;
  }
  return "";
}

bool assigns(const Node& loop, const std::string& variable) {
  return !find_all(loop, [&](const Node& node) {
            const bool changes =
                node.name.ends_with("AssignOp") || node.name == "SgPlusPlusOp" || node.name == "SgMinusMinusOp";
            return changes && node.children[0].attribute("name") == variable;
          }).empty();
}

// Whether a loop of C tests and steps with nothing but variables and constants, so that no store can change its count.
bool counts_without_memory(const Node& loop) {
  const auto loads = [](const Node& node) {
    return node.name == "SgPntrArrRefExp" || node.name == "SgPointerDerefExp" || node.name == "SgArrowExp" ||
           node.name == "SgDotExp" || node.name == "SgFunctionCallExp" || !node.hidden_names.empty();
  };
  return loop.name == "SgForStatement" && find_all(loop.children[1], loads).empty() &&
         find_all(loop.children[2], loads).empty();
}

bool can_be_left(const Node& node) { return is_any_loop(node) || node.name == "SgSwitchStatement"; }

// The bounds of a loop may read what an earlier loop left in a counter of this nest.
std::string counter_in_bounds(std::span<const Node* const> loops) {
  for (const Node* loop : loops) {
    for (const Node* owner : loops) {
      const std::string& counter = owner->attribute("counter");
      const auto is_counter = [&](const Node& node) {
        return node.attribute("name") == counter || (node.children.empty() && node.hidden_names.contains(counter));
      };
      const auto mentions = [&](size_t part) { return find_all(loop->children[part], is_counter).size(); };
      // C's test and increment name the counter anyway, and its front end has looked at them.
      const size_t later = owner == loop && loop->name == "SgForStatement" ? 0 : mentions(1) + mentions(2);
      if (later > 0 || (loops.size() > 1 && mentions(0) > (owner == loop ? 1 : 0))) {
        return fmt::format("the bounds on line {} read the counter `{}`", loop->attribute("line"), counter);
      }
    }
  }
  return "";
}

// Why the body cannot be written several times with `counter + 1` and so on for the counter.
std::string why_not_repeat(const Node& loop, bool is_fortran) {
  const std::string& counter = loop.attribute("counter");
  const std::set<std::string> stepping = names_in(loop.children[2]);  // in C, the counter too
  for (const Node* node : find_all(body_of(loop), [](const Node&) { return true; })) {
    const Node* statement =
        node->has("line") ? node : enclosing(*node, [](const Node& outer) { return outer.has("line"); });
    const std::string& line = statement->attribute("line");
    const bool is_name = node->name == "SgVarRefExp" && node->attribute("name") == counter;
    const bool leaves = node->name == "SgBreakStmt" || node->name == "SgContinueStmt";
    const bool passes_switch = is_fortran || node->name == "SgContinueStmt";
    if (node->has("label") || node->has("elabel") || node->has("slabel") ||
        (!is_fortran && node->name == "SgLabelStatement")) {
      return fmt::format("line {} has a label or a name, which cannot be repeated", line);
    }
    if (node->name == "SgGotoStatement" || node->name == "SgReturnStmt" ||
        (node->name == "SgStatement" && !is_fortran) ||
        (leaves &&
         (enclosing(*node, passes_switch ? is_any_loop : can_be_left) == &loop || !node->hidden_names.empty()))) {
      return fmt::format("line {} may end an iteration early", line);
    }
    if (node->has("static")) return fmt::format("line {} declares a static variable", line);
    if (node->hidden_names.contains(counter) &&
        (node->name == "SgExpression" || node->name == "SgStatement" || !is_fortran)) {
      return fmt::format("line {} has `{}` where it cannot be replaced, as in a macro", line, counter);
    }
    if (is_name && node->parent->name == "SgAddressOfOp")
      return fmt::format("line {} takes the address of `{}`", line, counter);
    if (const std::string& name = node->attribute("name"); node->name == "SgInitializedName" && stepping.contains(name))
      return fmt::format("line {} declares `{}` again", line, name);
  }
  return "";
}

}  // namespace

std::string Legality::unseen_code_in(const Node& loop) const {
  const std::string_view text = document_.text_of(loop);
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    const std::string_view line = text.substr(begin, end - begin), type = type_of_line(line, document_.form());
    if (begin > 0 && (type == "preprocessor" || type == "conditional")) {
      return fmt::format("it holds `{}`, so another build may have other code in it", trimmed(line));
    }
  }
  for (const Directive& directive : directives_in(body_of(loop), document_)) {
    if (directive.is_openmp() && (!directive.has("simd") || directive.shares_work() || directive.has("ordered"))) {
      return fmt::format("line {} has an OpenMP directive inside it", directive.node().attribute("line"));
    }
  }
  return "";
}

std::string Legality::why_not_nest(const Node& loop, size_t depth, bool may_overlap) {
  if (loop.has("irregular")) return loop.attribute("irregular");
  const PerfectNest nest = nest_of(loop);
  if (nest.loops.size() < depth) return nest.limit;
  if (std::string reason = counter_in_bounds(std::span(nest.loops).first(depth)); !reason.empty()) return reason;
  if (std::string reason = unseen_code_in(loop); !reason.empty()) return reason;
  const frontends::LoweredLoop& lowered = document_.lowered(loop);
  if (!lowered.nest) return document_.with_original_lines(lowered.obstacle);
  if (!lowered.overlap.empty() && !latitude_.assume_distinct && !may_overlap) {
    return lowered.overlap + "; if that never happens, say so with --assume-distinct";
  }
  return why_bounds_vary(*lowered.nest, depth);
}

// For a change that evaluates the inner loops' bounds even if the outer one is empty.
std::string Legality::why_not_hoist_bounds(const Node& loop, size_t depth) {
  const auto divides = [](const Node& node) {
    return node.name == "SgDivideOp" || node.name == "SgModOp" ||
           (node.name == "SgFunctionCallExp" && node.children[0].attribute("name").starts_with("mod"));
  };
  const std::vector<ir::Variable>& variables = document_.lowered(loop).nest->variables;  // no parameter is among them
  const Loops loops = nest_of(loop).loops;
  for (const Node* level : std::span(loops).first(depth).subspan(1)) {
    for (const Node& part : std::span(level->children).first(3)) {
      for (const Node* division : find_all(part, divides)) {
        const Node& last = division->children.back();
        for (const std::string& name : names_in(last.name == "SgExprListExp" ? last.children.back() : last)) {
          if (std::ranges::none_of(variables, [&](const ir::Variable& one) { return has_word(one.name, name); }))
            continue;
          return fmt::format("the bounds on line {} divide by `{}`, which may be zero when the outer loop is empty",
                             level->attribute("line"), name);
        }
      }
    }
  }
  return "";
}

// For a change that takes the bounds of a directive's loops into their body. Compilers evaluate them before the threads
// start, so a DEFAULT clause has not applied to them.
std::string Legality::why_not_sink_bounds(const Node& loop) {
  const ir::Nest& nest = *document_.lowered(loop).nest;
  const Loops loops = nest_of(loop).loops;
  const auto is_variable = [&](const Node& node) {
    const auto is_it = [&](const auto& known) { return has_word(known.name, node.attribute("name")); };
    const bool is_measured = node.parent->name == "SgExprListExp" && &node == node.parent->children.data() &&
                             frontends::fortran::is_inquiry(node.parent->parent->children[0].attribute("name"));
    return node.name == "SgVarRefExp" &&
           (is_measured || std::ranges::any_of(nest.variables, is_it) || std::ranges::any_of(nest.arrays, is_it));
  };
  for (const Directive& directive : directives_on(loop, document_)) {
    const std::set<std::string> otherwise = directive.listed_in("default");
    if (!otherwise.contains("none") && !otherwise.contains("private")) continue;
    for (const Node* level : std::span(loops).first(std::min(directive.depth(), loops.size()))) {
      for (const Node& part : std::span(level->children).first(3)) {
        for (const Node* variable : find_all(part, is_variable)) {
          const std::string& name = variable->attribute("name");
          if (name == level->attribute("counter") || directive.listed_anywhere().contains(name)) continue;
          return fmt::format("its DEFAULT clause would then apply to `{}` in its bounds; list that as shared", name);
        }
      }
    }
  }
  return "";
}

// Why the loops around this one need it as it is.
std::string Legality::why_not_detach(const Node& loop) const {
  size_t levels = 1;
  bool is_alone = true;
  for (const Node* outer = enclosing(loop, is_loop); outer != nullptr; outer = enclosing(*outer, is_loop), ++levels) {
    if (loop.has("elabel") && outer->attribute("elabel") == loop.attribute("elabel")) {
      return "it shares its last statement with the loop around it; give it an END DO of its own";
    }
    const auto is_code = [](const Node& node) { return node.name != kLines && node.name != kPragmaStatement; };
    is_alone &= std::ranges::count_if(body_of(*outer).children, is_code) == 1;
    if (outer->has("marked") && is_alone) return hidden_directive_on(*outer);
    for (const Node* line : lines_before(*outer)) {
      if (Directive::is_one(*line) && Directive(*line, document_).depth() > levels)
        return fmt::format("the directive on line {} collapses it", line->attribute("line"));
    }
  }
  return "";
}

// For a change that writes the loops anew.
std::string Legality::why_not_restructure(const Node& loop, size_t depth) const {
  if (loop.has("label")) return "it has a label, which a jump may lead to";
  if (loop.has("marked")) return hidden_directive_on(loop);
  if (std::string reason = why_not_detach(loop); !reason.empty()) return reason;
  bool is_nearest = true;
  for (const Node* line : lines_before(loop)) {
    const auto directive = Directive::is_one(*line) ? std::optional(Directive(*line, document_)) : std::nullopt;
    const bool is_foreign = directive && (directive->is_openmp() ? directive->has("tile") || directive->has("unroll")
                                                                 : !directive->has("xev"));
    if (is_foreign || (is_nearest && line->attribute("type") == "text")) {
      return fmt::format("what line {} says about the loop would no longer hold", line->attribute("line"));
    }
    is_nearest &= line->attribute("type") == "comment" || line->attribute("type") == "blank";
  }
  const Node* routine = enclosing(loop, is_routine);
  const PerfectNest nest = nest_of(loop);
  const auto is_unseen = [](const Node& node) {
    return node.name == kLines && (node.attribute("type") == "text" || node.attribute("type") == "conditional");
  };
  for (const Node* line : find_all(*routine, is_unseen)) {
    for (const Node* level : std::span(nest.loops).first(std::min(depth, nest.loops.size()))) {
      const std::string_view text = document_.text_of(*line);
      if (!has_word(document_.form().fortran ? lower_case(text) : std::string(text), level->attribute("counter")))
        continue;
      return fmt::format("line {} may read the counter `{}` in another build", line->attribute("line"),
                         level->attribute("counter"));
    }
  }
  return "";
}

// For a change in which iterations a thread gets, or in which loops its directive takes.
std::string Legality::why_not_redistribute(const Node& loop, size_t depth) const {
  const std::vector<Directive> directives = directives_on(loop, document_);
  if (directives.empty()) return "";
  if (differ_by_build(directives)) return kSeveralBuilds;
  const Directive& directive = directives[0];
  for (const char* clause : {"ordered", "linear", "safelen", "inscan"}) {
    if (directive.has(clause) || directive.listed_in("reduction").contains(clause)) {
      return fmt::format("its `{}` clause speaks of the loop as it is", clause);
    }
  }
  if (directive.depth() > depth) return "its directive collapses more loops than this change takes";
  const Loops loops = nest_of(loop).loops;
  for (const Node* level : std::span(loops).first(std::min(depth, loops.size()))) {
    const std::string& counter = level->attribute("counter");
    if (directive.listed_anywhere().contains(counter) && !directive.listed_in("private").contains(counter)) {
      return fmt::format("its directive lists the counter `{}` as other than private", counter);
    }
  }
  return why_threads_must_stay(loop, document_);
}

Judgement Legality::analyse(const Node& loop, size_t depth, Reordering reordering) {
  const Loops loops = nest_of(loop).loops;
  for (const Node* level : std::span(loops).first(depth))
    reordering.levels.push_back({level->attribute("counter"), level->has("step")});
  for (const Directive& directive : directives_on(loop, document_)) {
    reordering.privates = directive.listed_in("private");
    reordering.reductions = directive.listed_in("reduction");
    reordering.last_privates = directive.listed_in("lastprivate");
  }
  if (reordering.adds_threads && !directives_on(loop, document_).empty()) {
    if (const std::string name = shared_scalar_set_in(loop, document_); !name.empty())
      return {fmt::format("`{}` may be shared, and more threads than before could set it", name)};
  }
  reordering.rows_are_apart = latitude_.assume_distinct;
  Judgement judgement = judge(*document_.lowered(loop).nest, reordering);
  judgement.obstacle = document_.with_original_lines(judgement.obstacle);
  if (judgement.obstacle.empty() && latitude_.strict_fp && !judgement.reordered.empty()) {
    judgement.obstacle =
        fmt::format("`{}` would be accumulated in another order, which --strict-fp forbids", judgement.reordered[0]);
  }
  return judgement;
}

Judgement Legality::of_collapse(const Node& loop, size_t depth) {
  const std::vector<Directive> directives = directives_on(loop, document_);
  if (directives.empty()) return {kNoDirective};
  if (directives[0].has("collapse")) return {"it has a COLLAPSE clause already"};
  const std::string reason =
      first_of({[&] { return why_not_redistribute(loop, depth); }, [&] { return why_not_nest(loop, depth); },
                [&] { return why_not_hoist_bounds(loop, depth); }});
  if (!reason.empty()) return {reason};
  std::vector<size_t> levels(depth);
  std::iota(levels.begin(), levels.end(), 0);
  // Under SIMD alone the counters are not private, and keep their last values.
  return analyse(loop, depth,
                 {.hazards = hazards_of_threads(1, levels),
                  .adds_threads = true,
                  .needs_dead_counters = !directives[0].shares_work()});
}

Judgement Legality::of_blocking(const Node& loop, size_t depth) {
  const std::vector<Directive> directives = directives_on(loop, document_);
  if (!directives.empty() && directives[0].has("simd"))
    return {"its SIMD directive would move to the loop over blocks"};
  if (loop.has("c89")) return {"before C99 a loop cannot declare its counter; build with -std=c99"};
  if (document_.form().fortran) {
    if (loop.has("hides")) return {fmt::format("the program has a `{}` of its own", loop.attribute("hides"))};
    const auto is_room = [](const Node& node) { return node.name == "EndOfDeclarations"; };
    if (std::ranges::none_of(enclosing(loop, is_routine)->children[0].children[0].children, is_room)) {
      return {"there is no line for new declarations before the routine's first statement"};
    }
  }
  const std::string reason =
      first_of({[&] { return why_not_nest(loop, depth); }, [&] { return why_not_restructure(loop, depth); },
                [&] { return why_not_redistribute(loop, depth); }, [&] { return why_not_sink_bounds(loop); }});
  if (!reason.empty()) return {reason};
  return analyse(loop, depth, {.hazards = hazards_of_blocking(depth), .needs_dead_counters = true});
}

Judgement Legality::of_order(const Node& loop, const std::vector<size_t>& order) {
  const size_t depth = order.size();
  const std::string reason =
      first_of({[&] { return why_not_nest(loop, depth); }, [&] { return why_not_restructure(loop, depth); },
                [&] { return why_not_redistribute(loop, depth); }, [&] { return why_not_hoist_bounds(loop, depth); },
                [&] { return why_not_sink_bounds(loop); }});
  if (!reason.empty()) return {reason};
  Reordering reordering{.hazards = hazards_of_order(order), .needs_dead_counters = true};
  for (const Directive& directive : directives_on(loop, document_)) {
    const auto spread = hazards_of_threads(directive.depth(),
                                           {order.begin(), order.begin() + static_cast<ptrdiff_t>(directive.depth())});
    reordering.hazards.insert(reordering.hazards.end(), spread.begin(), spread.end());
    reordering.adds_threads = !spread.empty();
  }
  return analyse(loop, depth, std::move(reordering));
}

Judgement Legality::of_unrolling(const Node& loop) {
  if (!directives_on(loop, document_).empty()) return {"it has an OpenMP directive; unroll a loop inside it"};
  for (const Node* line : lines_before(loop)) {
    // In C, the directive takes one statement.
    if (document_.form().fortran || !Directive::is_one(*line) || !Directive(*line, document_).is_openmp()) continue;
    return {fmt::format("line {} has an OpenMP directive; put the loop in braces", line->attribute("line"))};
  }
  return {first_of({[&] { return why_not_restructure(loop, 0); },
                    [&] { return why_not_repeat(loop, document_.form().fortran); },
                    [&] { return why_not_nest(loop, 1, counts_without_memory(loop)); }})};
}

Judgement Legality::of_schedule(const Node& loop) {
  const std::vector<Directive> directives = directives_on(loop, document_);
  if (directives.empty()) return {kNoDirective};
  if (differ_by_build(directives)) return {kSeveralBuilds};
  if (!directives[0].shares_work()) return {"its directive takes no schedule"};
  if (directives[0].has("schedule")) return {"it has a schedule already"};
  if (directives[0].listed_in("reduction").contains("inscan")) return {"its `inscan` clause allows no schedule"};
  if (std::string reason = why_threads_must_stay(loop, document_); !reason.empty()) return {reason};
  for (const std::string& name : directives[0].listed_in("firstprivate")) {
    if (assigns(loop, name)) return {fmt::format("each thread hands `{}` on from one iteration to its next", name)};
  }
  if (!latitude_.strict_fp) return {.unseen_routine = document_.thread_state_in(loop).unseen};
  // Which terms a thread adds up now differs from run to run.
  if (std::string reason = why_not_nest(loop, 1); !reason.empty()) return {reason};
  return analyse(loop, 1, {});
}

Judgement Legality::of_threads(const Node& loop) {
  if (std::string reason = why_not_nest(loop, 1); !reason.empty()) return {reason};
  return analyse(loop, 1, {.hazards = hazards_of_threads(0, {0}), .adds_threads = true});
}

}  // namespace clocl::rewrite
