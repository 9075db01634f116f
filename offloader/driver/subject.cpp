#include "offloader/driver/subject.h"

#include <algorithm>
#include <atomic>

#include "offloader/compiler/part.h"
#include "offloader/process/process.h"

namespace clocl::driver {

Subject::Subject(const frontends::Project& project, const compiler::Options& options)
    : options_(options),
      program_(frontends::open_program(project)),
      verdicts_(compiler::judge_loops(*program_, options)) {
  for (size_t index = 0; index < verdicts_.size(); ++index) {
    if (!verdicts_[index].candidate) continue;
    by_id_[loop(index).id] = index;
    int parallel_around = 0;
    for (std::optional<size_t> outer = outer_nest(index); outer; outer = outer_nest(*outer)) {
      parallel_around += verdicts_[*outer].kind == compiler::Verdict::Kind::Parallel ? 1 : 0;
    }
    if (parallel_around < 2) nests_.push_back(index);
  }
}

std::vector<size_t> Subject::outermost_nests() const {
  std::vector<size_t> outermost;
  std::ranges::copy_if(nests_, std::back_inserter(outermost), [&](size_t nest) { return !outer_nest(nest); });
  return outermost;
}

size_t Subject::schedule(const std::vector<size_t>& nests, const schedule::Target& target, double seconds) const {
  const process::Stopwatch watch;
  std::atomic<size_t> next = 0;
  process::in_parallel(process::usable_cores(), process::usable_cores(), [&](size_t /*worker*/) {
    while (next == 0 || watch.seconds() < seconds) {
      process::throw_if_interrupted();
      const size_t index = next++;
      if (index >= nests.size()) break;
      verdicts_[nests[index]].candidate->unfit_for(target);
    }
  });
  return std::min<size_t>(next, nests.size());
}

const std::shared_ptr<const compiler::Candidate>& Subject::candidate(size_t nest,
                                                                     const schedule::Choices& choices) const {
  if (std::ranges::count(choices, kStrictRounding) == 0) return verdicts_[nest].candidate;
  if (strict_verdicts_.empty()) {
    compiler::Options strict = options_;
    strict.strict_fp = true;
    strict_verdicts_ = compiler::judge_loops(*program_, strict);
  }
  return strict_verdicts_[nest].candidate;
}

bool Subject::is_divisible(size_t nest) const { return compiler::is_divisible(loop(nest), verdicts_[nest]); }

std::shared_ptr<const compiler::Candidate> Subject::part(size_t nest, const schedule::Choices& choices, int begin,
                                                         int end) const {
  compiler::Options options = options_;
  options.strict_fp |= std::ranges::count(choices, kStrictRounding) > 0;
  return is_divisible(nest) ? compiler::candidate_for_part(loop(nest), options, begin, end) : nullptr;
}

std::optional<size_t> Subject::outer_nest(size_t index) const {
  std::optional<size_t> outer = loop(index).parent;
  while (outer && !verdicts_[*outer].candidate) outer = loop(*outer).parent;
  return outer;
}

std::optional<size_t> Subject::find_nest(const std::string& id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace clocl::driver
