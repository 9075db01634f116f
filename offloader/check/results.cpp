#include "offloader/check/results.h"

#include <fmt/core.h>

#include <algorithm>

namespace clocl::check {
namespace {

Coverage survey_output(std::string_view bytes, const TextMask& mask, process::Digest& digest) {
  TextSurvey text = survey_text(bytes, mask, digest);
  return {.numbers = text.numbers,
          .compared = text.numbers + text.words > 0,
          .masked_fields = text.masked_fields,
          .masked = std::move(text.masked_lines)};
}

Coverage survey_output(std::string_view bytes, const BinaryMask& mask, process::Digest& digest) {
  if (mask.everything) return {.masked = {"all of it"}};
  if (mask.words.empty()) {
    digest.add(bytes);
    return {.compared = true};
  }
  size_t start = 0;
  for (const size_t word : mask.words) {
    digest.add(bytes.substr(start, word * BinaryMask::kWordSize - start));
    start = std::min(bytes.size(), (word + 1) * BinaryMask::kWordSize);
  }
  digest.add(bytes.substr(start));
  const size_t masked_bytes = mask.words.size() * BinaryMask::kWordSize;
  return {.compared = masked_bytes < bytes.size(),
          .masked_fields = static_cast<int64_t>(mask.words.size()),
          .masked = {fmt::format("{} bytes, from byte {}", masked_bytes, *mask.words.begin() * BinaryMask::kWordSize)}};
}

}  // namespace

Checker::Checker(const Results& first, const Results& second, std::filesystem::path directory)
    : directory_(std::move(directory)) {
  for (const auto& [name, path] : first.outputs) {
    if (!second.outputs.contains(name)) continue;
    const process::MappedFile one(path);
    const process::MappedFile other(second.outputs.at(name));
    if (looks_binary(one.bytes())) {
      masks_[name] = find_binary_mask(one.bytes(), other.bytes());
    } else {
      masks_[name] = find_text_mask(one.bytes(), other.bytes());
    }
  }
  names_vary_ = masks_.size() != first.outputs.size() || masks_.size() != second.outputs.size();
}

void Checker::mask_field(const Results& first, const std::string& output, size_t offset) {
  if (auto* mask = std::get_if<TextMask>(&masks_.at(output))) {
    mask_field_at(*mask, process::MappedFile(first.outputs.at(output)).bytes(), offset);
  }
}

std::string Checker::compare_file_sets(const Results& expected, const Results& actual) const {
  for (const auto& [name, mask] : masks_) {
    if (!actual.outputs.contains(name) || !expected.outputs.contains(name)) return "it does not write " + name;
  }
  for (const auto& [name, path] : actual.outputs) {
    if (!names_vary_ && !masks_.contains(name) && name.starts_with((directory_ / "").string())) {
      return fmt::format("it writes {}, which the original does not", name);
    }
  }
  return expected.removed_files == actual.removed_files ? "" : "it does not remove the same files as the original";
}

Comparison Checker::compare(const Results& expected, const Results& actual, const Tolerance& tolerance) const {
  if (actual.exit.kind != expected.exit.kind || actual.exit.code != expected.exit.code) {
    return {.mismatch = fmt::format("it {} where the original {}", actual.exit.describe(), expected.exit.describe())};
  }
  Comparison total{.mismatch = compare_file_sets(expected, actual)};
  if (!total.same()) return total;
  for (const auto& [name, mask] : masks_) {
    const process::MappedFile wanted(expected.outputs.at(name));
    const process::MappedFile found(actual.outputs.at(name));
    const auto* text = std::get_if<TextMask>(&mask);
    const Comparison part = text ? compare_text(wanted.bytes(), found.bytes(), *text, tolerance)
                                 : compare_binary(wanted.bytes(), found.bytes(), std::get<BinaryMask>(mask), tolerance);
    if (total.same() && !part.same()) total.mismatch = name + ": " + part.mismatch;
    total.rounded_numbers += part.rounded_numbers;
    total.largest_deviation = std::max(total.largest_deviation, part.largest_deviation);
  }
  return total;
}

std::vector<Coverage> Checker::survey(const Results& first, process::Digest& digest) const {
  std::vector<Coverage> outputs;
  for (const auto& [name, path] : first.outputs) {
    const process::MappedFile file(path);
    Coverage coverage{.masked = {"all of it, since its name varies"}};
    if (const auto mask = masks_.find(name); mask != masks_.end()) {
      coverage = std::visit([&](const auto& kind) { return survey_output(file.bytes(), kind, digest); }, mask->second);
    }
    coverage.name = name;
    coverage.bytes = static_cast<int64_t>(file.bytes().size());
    outputs.push_back(std::move(coverage));
  }
  return outputs;
}

}  // namespace clocl::check
