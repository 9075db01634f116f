// The standard library's containers and numbers.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "data.h"

using Complex = std::complex<double>;

namespace settings {
double offset = 2;
constexpr int kTaps = 3;
}  // namespace settings

static void axpy(std::vector<double>& y, const std::vector<double>& x, const double& factor) {
  for (std::size_t i = 0; i + 1 < y.size(); ++i) y[i] += factor * x[i + 1] + settings::offset; /* device vector */
}

int main() {
  std::vector<double> x(N), y(N);
  fill(x.data(), N, 1);
  axpy(y, x, 3);
  show("axpy", y.data(), N * sizeof(double));

  double largest = -100;
  for (auto& value : y) { /* device range-for */
    value = std::clamp(std::abs(value), 4.0, 20.0) + std::sqrt(16.0) + std::pow(value, 2);
    largest = std::max(largest, value);
  }
  printf("%g\n", largest);

  std::array<std::array<int, settings::kTaps>, N> table{};
  for (auto it = x.begin(); it != x.end(); ++it) { /* device iterators and arrays */
    std::array<int, settings::kTaps> taps = {1, static_cast<int>(*it)};
    std::swap(taps[0], taps[2]);
    auto [low, high] = std::pair(std::min({taps[0], taps[1], taps[2]}), std::accumulate(taps.begin(), taps.end(), 0));
    table[it - x.begin()] = {low, high, static_cast<int>(taps.size())};
  }
  show("table", &table, sizeof table);

  std::vector<Complex> z(N);
  Complex total;
  for (int i = 0; i < static_cast<int>(z.size()); i++) { /* device complex */
    const Complex w(x[i], i);
    z[i] = w * std::conj(w) + 2.0 * w - Complex(0, std::norm(w)) / Complex(0, 2);
    total = total + z[i];
  }
  printf("%g %g %g\n", total.real(), total.imag(), z[7].imag());

  std::vector<std::vector<double>> rows(N, std::vector<double>(M, 1));
  auto sums = std::make_unique<double[]>(N);
  for (int i = 0; i < N; i++) /* device vector of vectors */
    for (int j = 0; j < M; j++) sums[i] += rows[i][j] += x[i] * j;
  show("sums", sums.get(), N * sizeof(double));
  show("row", rows[9].data(), M * sizeof(double));

  for (int i = 0; i < N; i++) rows[i].resize(i % 5 + 1); /* host resizes */
  for (auto& row : rows)                                 /* device rows of different lengths */
    for (double& value : row) value *= row.size();
  show("ragged", rows[9].data(), 5 * sizeof(double));

  for (int i = 0; i < N; i++) y.push_back(x[i]); /* host grows */
  for (double value : {1.0, 2.0}) printf("%g\n", value + y.back());
}
