#include "offloader/compiler/compiler.h"

#include <fmt/format.h>

#include <algorithm>

#include "offloader/compiler/verdict.h"
#include "offloader/process/process.h"

namespace clocl::compiler {
namespace {

using frontends::SourceLoop;

class ProgramJudge {
 public:
  ProgramJudge(const frontends::Program& program, const Options& options)
      : loops_(program.loops()), options_(options), judgements_(loops_.size()) {
    if (!options.only_function.empty()) reached_ = program.functions_reached_from(options.only_function);
  }

  // Each outermost loop is judged with those inside it, independently of the others.
  std::vector<Verdict> judge_all() {
    std::map<size_t, std::vector<size_t>> by_root;
    for (size_t loop = 0; loop < loops_.size(); ++loop) {
      size_t root = loop;
      while (const auto parent = loops_[root].parent) root = *parent;
      by_root[root].push_back(loop);
    }
    std::vector<std::vector<size_t>> families;
    for (auto& [root, family] : by_root) families.push_back(std::move(family));
    process::in_parallel(families.size(), process::usable_cores(), [&](size_t family) {
      for (const size_t loop : families[family]) judgements_[loop] = judge(loop);
    });
    std::vector<Verdict> verdicts;
    for (Judgement& judgement : judgements_) verdicts.push_back(std::move(judgement.verdict));
    return verdicts;
  }

 private:
  std::optional<ir::Obstacle> exclusion_of(const SourceLoop& loop) const {
    if (loop.skipped)
      return ir::Obstacle{loop.origin, "`#pragma clocl skip` keeps it on the host", "remove the pragma"};
    if (reached_ && !reached_->contains(loop.function)) {
      return ir::Obstacle{loop.origin, fmt::format("it is outside `{}`, which --only names", options_.only_function)};
    }
    return loop.nest ? std::nullopt : std::optional(loop.obstacle);
  }

  // The outermost loop around this one that is parallel.
  std::optional<size_t> kernel_around(size_t loop) const {
    std::optional<size_t> found;
    for (auto outer = loops_[loop].parent; outer; outer = loops_[*outer].parent) {
      if (judgements_[*outer].verdict.kind == Verdict::Kind::Parallel) found = outer;
    }
    return found;
  }

  Judgement judge(size_t number) const {
    const SourceLoop& loop = loops_[number];
    const std::optional<size_t> kernel = kernel_around(number);
    const auto exclusion = exclusion_of(loop);
    Judgement judgement = exclusion ? Judgement{{.summary = "stays on the host", .obstacle = exclusion}}
                                    : judge_nest(loop, options_, !kernel);
    if (!kernel) return judgement;
    const auto is_this = [&](const ir::Origin& origin) {
      return origin.line == loop.origin.line && origin.text == loop.origin.text;
    };
    Verdict& verdict = judgement.verdict;
    const int line = loops_[*kernel].origin.line;
    if (std::ranges::any_of(judgements_[*kernel].spread_loops, is_this)) {
      verdict = {Verdict::Kind::Parallel,
                 fmt::format("parallel; together with the loop on line {}", line),
                 std::nullopt,
                 verdict.guards,
                 verdict.rounding,
                 verdict.candidate};
    } else {
      const bool could = verdict.kind == Verdict::Kind::Parallel;
      verdict.summary = fmt::format("runs inside each work-item of the loop on line {}{}", line,
                                    could ? "; on its own, " + verdict.summary : "");
      verdict.kind = Verdict::Kind::InKernel;
    }
    return judgement;
  }

  const std::vector<SourceLoop>& loops_;
  const Options& options_;
  std::optional<std::set<std::string>> reached_;
  std::vector<Judgement> judgements_;
};

}  // namespace

std::vector<Verdict> judge_loops(const frontends::Program& program, const Options& options) {
  return ProgramJudge(program, options).judge_all();
}

}  // namespace clocl::compiler
