// Comparing printed text field by field.
#pragma once

#include <limits>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "offloader/check/comparison.h"
#include "offloader/process/files.h"

namespace clocl::check {

// The parts of a text that say nothing about the result, since the original itself does not repeat them.
struct TextMask {
  struct Line {
    std::set<size_t> fields;
    size_t rest = std::numeric_limits<size_t>::max();  // this field and all after it

    bool covers(size_t field) const { return field >= rest || fields.contains(field); }
  };

  std::set<std::string> shapes;  // lines of these shapes come a varying number of times, and are left out
  std::map<size_t, Line> lines;  // by position among the lines that remain
  bool everything = false;
};

// What differs between two runs of the original.
TextMask find_text_mask(std::string_view first, std::string_view second);
// Adds the field of `text` that holds the byte at `offset`.
void mask_field_at(TextMask& mask, std::string_view text, size_t offset);

Comparison compare_text(std::string_view expected, std::string_view actual, const TextMask& mask,
                        const Tolerance& tolerance);

struct TextSurvey {
  int64_t numbers = 0;  // that are compared
  int64_t words = 0;    // likewise, marks included
  int64_t masked_fields = 0;
  std::vector<std::string> masked_lines;  // the first few: "line 3: time [0.52] s, sum 42"
};

// Also adds all that is compared to `digest`.
TextSurvey survey_text(std::string_view text, const TextMask& mask, process::Digest& digest);

}  // namespace clocl::check
