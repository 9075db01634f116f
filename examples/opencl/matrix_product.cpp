// A matrix product shared among all devices, with <clocl/clocl.hpp>. matrix_product_plain.c does the same without it.
#include <clocl/clocl.hpp>
#include <cstdio>

constexpr const char* kSource = R"(
kernel void multiply(global const float* a, global const float* b, global float* c, int n) {
  size_t row = get_global_id(1), column = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
})";

int main() {
  constexpr size_t n = 128;
  std::vector<float> a(n * n), b(n * n);
  for (size_t i = 0; i < n * n; ++i) a[i] = i % 7, b[i] = i % 5;

  const clocl::Context context;
  const clocl::Kernel multiply = clocl::Program(context, kSource).kernel("multiply");
  const clocl::Buffer<float> left(context, a), right(context, b), product(context, n * n);
  const auto& devices = context.devices();
  for (size_t d = 0; d < devices.size(); ++d) {
    const size_t first = n * d / devices.size(), rows = n * (d + 1) / devices.size() - first;
    multiply({devices[d], {n, rows}}, left.part(first * n, rows * n), right, product.part(first * n, rows * n), int{n});
  }
  const std::vector<float> c = product.read();

  double sum = 0;
  for (size_t i = 0; i < n * n; ++i) sum += c[i] * static_cast<double>(i % 11);
  std::printf("%zu device(s), checksum %.0f\n", devices.size(), sum);
}
