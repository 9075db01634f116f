// The user's program, analysed. Loops are numbered as the front end lists them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "offloader/compiler/compiler.h"
#include "offloader/frontends/frontend.h"

namespace clocl::driver {

// A choice that any nest may have beside its own knobs: --strict-fp for that nest alone.
inline const schedule::Choices::value_type kStrictRounding = {"rounding", "strict"};

class Subject {
 public:
  // Throws InputError.
  Subject(const frontends::Project& project, const compiler::Options& options);

  const frontends::Program& program() const { return *program_; }
  const frontends::SourceLoop& loop(size_t index) const { return program_->loops()[index]; }
  const std::vector<compiler::Verdict>& verdicts() const { return verdicts_; }

  // The loops that may be placed, outer ones first. Those within two parallel candidates are left out: they would
  // hardly ever be chosen, and being able to choose them slows the loops that stay on the host.
  const std::vector<size_t>& nests() const { return nests_; }
  std::vector<size_t> outermost_nests() const;
  // Finds the schedules of these nests on every core, which their first use would do one by one. It goes in order,
  // starts none but the first after `seconds`, and returns how many it did.
  size_t schedule(const std::vector<size_t>& nests, const schedule::Target& target, double seconds) const;
  // Null if the choices include kStrictRounding, and the nest cannot be offloaded then.
  const std::shared_ptr<const compiler::Candidate>& candidate(size_t nest, const schedule::Choices& choices = {}) const;
  // Whether several devices could share the nest.
  bool is_divisible(size_t nest) const;
  // Its iterations from `begin` to `end`, in percent, analysed anew at each call. Null if they cannot run alone.
  std::shared_ptr<const compiler::Candidate> part(size_t nest, const schedule::Choices& choices, int begin,
                                                  int end) const;
  // The nearest candidate around a loop.
  std::optional<size_t> outer_nest(size_t index) const;
  // The candidate with this id.
  std::optional<size_t> find_nest(const std::string& id) const;

 private:
  compiler::Options options_;
  std::unique_ptr<frontends::Program> program_;
  std::vector<compiler::Verdict> verdicts_;
  mutable std::vector<compiler::Verdict> strict_verdicts_;  // made on first use
  std::vector<size_t> nests_;
  std::map<std::string, size_t> by_id_;
};

}  // namespace clocl::driver
