// All that a run leaves behind, and whether another run left the same.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "offloader/check/binary.h"
#include "offloader/check/text.h"
#include "offloader/process/process.h"

namespace clocl::check {

constexpr const char* kStandardOutput = "standard output";
constexpr const char* kStandardError = "standard error";

struct Results {
  process::Exit exit;
  // Where the contents are kept, by name: the two streams, and the path of each file that the program wrote.
  std::map<std::string, std::filesystem::path> outputs;
  std::set<std::string> removed_files;
};

// How much of one output is compared.
struct Coverage {
  std::string name;
  int64_t bytes = 0;
  int64_t numbers = 0;
  bool compared = false;  // something in it is not masked
  int64_t masked_fields = 0;
  std::vector<std::string> masked;  // in words
};

class Checker {
 public:
  // Masks what differs between two runs of the original. New files count as a difference only under `directory`,
  // since drivers keep files of their own elsewhere.
  Checker(const Results& first, const Results& second, std::filesystem::path directory);

  void mask_field(const Results& first, const std::string& output, size_t offset);

  // `expected` is the first run, or another run of the original's loops.
  Comparison compare(const Results& expected, const Results& actual, const Tolerance& tolerance) const;

  // Also adds all that is compared to `digest`.
  std::vector<Coverage> survey(const Results& first, process::Digest& digest) const;

 private:
  std::string compare_file_sets(const Results& expected, const Results& actual) const;

  std::filesystem::path directory_;
  std::map<std::string, std::variant<TextMask, BinaryMask>> masks_;  // the outputs that both runs have
  bool names_vary_ = false;
};

}  // namespace clocl::check
