// The figure that --metric names in a program's output.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "offloader/check/results.h"

namespace clocl::check {

class Metric {
 public:
  struct Reading {
    double value = 0;
    std::string output;
    size_t offset = 0;
  };

  // An ECMAScript regular expression. Throws std::invalid_argument.
  explicit Metric(const std::string& pattern);

  // Takes the last line that matches and has a number, in standard output or else in standard error. The figure is the
  // first number from the start of the first group on, or of the match if there is no group.
  std::optional<Reading> read(const Results& results) const;

 private:
  struct Pattern;
  std::shared_ptr<const Pattern> pattern_;
};

}  // namespace clocl::check
