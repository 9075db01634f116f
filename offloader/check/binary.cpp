#include "offloader/check/binary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

namespace clocl::check {
namespace {

constexpr size_t kMostMaskedWords = 10'000;
constexpr size_t kSampledElements = 4096;
constexpr double kPlausibleShare = 0.9;

// The first unmasked byte from `offset` on that differs, or the size.
size_t next_difference(std::string_view expected, std::string_view actual, const BinaryMask& mask, size_t offset) {
  for (;; ++offset) {
    offset = std::mismatch(expected.begin() + offset, expected.end(), actual.begin() + offset).first - expected.begin();
    if (offset == expected.size() || !mask.words.contains(offset / BinaryMask::kWordSize)) return offset;
  }
}

// Integers and text, read as floating point, are mostly far outside this range.
bool is_plausible(double value) { return value == 0 || (std::abs(value) > 1e-30 && std::abs(value) < 1e30); }

template <class Real>
class ElementView {
 public:
  ElementView(std::string_view bytes, size_t shift) : bytes_(bytes.substr(std::min(shift, bytes.size()))) {}

  size_t size() const { return bytes_.size() / sizeof(Real); }
  double operator[](size_t index) const {
    Real value;
    std::memcpy(&value, bytes_.data() + index * sizeof value, sizeof value);
    return value;
  }

  // The magnitude that nine in ten sampled elements stay under, which a header cannot inflate. Absent unless the
  // bytes look like such an array.
  std::optional<double> scale() const {
    std::vector<double> magnitudes;
    size_t sampled = 0;
    for (size_t index = 0; index < size(); index += size() / kSampledElements + 1, ++sampled) {
      if (is_plausible((*this)[index])) magnitudes.push_back(std::abs((*this)[index]));
    }
    if (magnitudes.empty() || magnitudes.size() + 1 < kPlausibleShare * sampled) return std::nullopt;
    std::sort(magnitudes.begin(), magnitudes.end());
    return magnitudes[(magnitudes.size() - 1) * 9 / 10];
  }

 private:
  std::string_view bytes_;
};

// How many elements differ, if all are within the tolerance.
template <class Real>
std::optional<int64_t> rounded_elements(std::string_view expected, std::string_view actual, const BinaryMask& mask,
                                        const Tolerance& tolerance, size_t shift) {
  const ElementView<Real> wanted(expected, shift);
  const ElementView<Real> found(actual, shift);
  const std::optional<double> scale = wanted.scale();
  if (!scale) return std::nullopt;
  const double absolute = tolerance.atol.value_or(tolerance.relative() * *scale);
  int64_t count = 0;
  for (size_t offset = 0; (offset = next_difference(expected, actual, mask, offset)) < expected.size(); ++count) {
    const size_t index = (offset - shift) / sizeof(Real);
    if (offset < shift || index >= wanted.size()) return std::nullopt;
    // A small integer among the numbers reads as a subnormal one, and must be exact.
    if (std::fpclassify(static_cast<Real>(wanted[index])) == FP_SUBNORMAL ||
        std::fpclassify(static_cast<Real>(found[index])) == FP_SUBNORMAL) {
      return std::nullopt;
    }
    const bool close =
        std::abs(found[index] - wanted[index]) <= absolute + tolerance.relative() * std::abs(wanted[index]);
    if (!close && !(std::isnan(wanted[index]) && std::isnan(found[index]))) return std::nullopt;
    offset = shift + (index + 1) * sizeof(Real);
  }
  return count;
}

}  // namespace

bool looks_binary(std::string_view bytes) {
  return std::ranges::any_of(bytes.substr(0, 65536), [](unsigned char c) { return c < '\a'; });
}

BinaryMask find_binary_mask(std::string_view first, std::string_view second) {
  BinaryMask mask;
  if (first.size() != second.size()) return {.everything = true};
  for (size_t offset = 0; (offset = next_difference(first, second, mask, offset)) < first.size();) {
    mask.words.insert(offset / BinaryMask::kWordSize);
    if (mask.words.size() > kMostMaskedWords) return {.everything = true};
  }
  return mask;
}

Comparison compare_binary(std::string_view expected, std::string_view actual, const BinaryMask& mask,
                          const Tolerance& tolerance) {
  if (mask.everything || expected == actual) return {};
  if (expected.size() != actual.size()) {
    return {.mismatch = fmt::format("it has {} bytes where the original has {}", actual.size(), expected.size())};
  }
  const size_t first = next_difference(expected, actual, mask, 0);
  if (first == expected.size()) return {};
  for (size_t shift = 0; shift < sizeof(double); ++shift) {
    std::optional<int64_t> rounded = rounded_elements<double>(expected, actual, mask, tolerance, shift);
    if (!rounded && tolerance.has_float && shift < sizeof(float)) {
      rounded = rounded_elements<float>(expected, actual, mask, tolerance, shift);
    }
    if (rounded) return {.rounded_numbers = *rounded};
  }
  return {.mismatch = fmt::format("it differs from the original's by more than rounding, first at byte {}", first)};
}

}  // namespace clocl::check
