// What the support library adds to a launch, a notice and an allocation. CLOCL_DEVICES chooses the device.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <array>
#include <cstdlib>

#include "icd/client/connection.h"
#include "tests/support/nests.h"

namespace clocl::test {
namespace {

constexpr const char* kFirstDevice = "SELECT TOP 1";
constexpr int64_t kElements = 1024;

void run_or_skip(benchmark::State& state, clocl_site& site, clocl_value* values,
                 const volatile void* const* addresses) {
  if (!clocl_begin(&site) || !clocl_run(&site, values, addresses)) state.SkipWithError("the nest stayed on the host");
}

// A time loop that swaps two arrays.
void time_steps(benchmark::State& state, const char* nest, void* first, void* second, clocl_value* values) {
  clocl_site site{nest};
  std::array<const volatile void*, 2> addresses{first, second};
  run_or_skip(state, site, values, addresses.data());
  clocl_clock();
  for ([[maybe_unused]] auto step : state) {
    std::swap(addresses[0], addresses[1]);
    run_or_skip(state, site, values, addresses.data());
  }
  clocl_clock();
}

void flat_arrays(benchmark::State& state, const char* nest) {
  std::vector<double> a(kElements);
  std::vector<double> b(kElements);
  clocl_value n{kElements};
  time_steps(state, nest, a.data(), b.data(), &n);
}

void separate_rows(benchmark::State& state) {
  const int64_t count = state.range(0);
  std::vector<std::vector<double>> rows(2 * count, std::vector<double>(kElements));
  std::array<std::vector<double*>, 2> tables;
  for (int64_t row = 0; row < 2 * count; ++row) tables[row % 2].push_back(rows[row].data());
  std::array<clocl_value, 3> values{{{0}, {count}, {kElements}}};
  time_steps(state, "rows_without_steps", tables[0].data(), tables[1].data(), values.data());
}

// The same time loop, written by hand against the platform.
void direct_launch(benchmark::State& state) {
  const client::Connection api;
  cl_device_id device = api.select(kFirstDevice).at(0);
  cl_context context = api->clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = api->clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  const char* source = kKernels;
  cl_program program = api->clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  client::Connection::check(api->clBuildProgram(program, 1, &device, "", nullptr, nullptr), "clBuildProgram");
  cl_kernel kernel = api->clCreateKernel(program, "shift", nullptr);
  std::array<cl_mem, 2> buffers{};
  for (cl_mem& buffer : buffers) buffer = api->clCreateBuffer(context, 0, kElements * sizeof(double), nullptr, nullptr);
  const cl_long origin = 0;
  api->clSetKernelArg(kernel, 0, sizeof kElements, &kElements);
  for (const cl_uint position : {2, 4}) api->clSetKernelArg(kernel, position, sizeof origin, &origin);
  const auto launch = [&] {
    const size_t global = kElements;
    const size_t local = 64;
    std::swap(buffers[0], buffers[1]);
    api->clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[0]);
    api->clSetKernelArg(kernel, 3, sizeof(cl_mem), &buffers[1]);
    client::Connection::check(
        api->clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr), "the launch");
  };
  launch();
  api->clFinish(queue);
  benchmark::IterationCount left = state.max_iterations;
  for ([[maybe_unused]] auto step : state) {
    launch();
    if (--left % 1024 == 0) api->clFinish(queue);  // the library bounds its queue likewise
  }
  api->clReleaseKernel(kernel);
  api->clReleaseProgram(program);
  for (cl_mem buffer : buffers) api->clReleaseMemObject(buffer);
  api->clReleaseCommandQueue(queue);
  api->clReleaseContext(context);
}

void host_nest(benchmark::State& state) {
  static clocl_site site{"not_placed"};
  for ([[maybe_unused]] auto step : state) benchmark::DoNotOptimize(clocl_begin(&site));
}

// A host loop that announces each access, while a device holds the array.
void notices(benchmark::State& state, bool by_bytes) {
  std::vector<double> a(kElements);
  if (!bump(a.data(), kElements)) state.SkipWithError("the nest stayed on the host");
  size_t index = 0;
  for ([[maybe_unused]] auto step : state) {
    by_bytes ? clocl_bytes(&a[index++ % kElements], sizeof(double), CLOCL_READ) : clocl_object(a.data(), CLOCL_READ);
  }
}

void allocations(benchmark::State& state, void* scope) {
  const auto allocate = reinterpret_cast<decltype(&malloc)>(dlsym(scope, "malloc"));
  const auto release = reinterpret_cast<decltype(&free)>(dlsym(scope, "free"));
  for ([[maybe_unused]] auto step : state) release(allocate(48));
}

BENCHMARK(direct_launch)->UseRealTime();
BENCHMARK_CAPTURE(flat_arrays, with_launch, "shift")->UseRealTime();
BENCHMARK_CAPTURE(flat_arrays, without_launch, "shift_without_steps");
BENCHMARK(separate_rows)->Arg(100)->Arg(4000);
BENCHMARK(host_nest);
BENCHMARK_CAPTURE(notices, object, false);
BENCHMARK_CAPTURE(notices, bytes, true);
BENCHMARK_CAPTURE(allocations, c_library, RTLD_NEXT);
BENCHMARK_CAPTURE(allocations, tracked, RTLD_DEFAULT);

launch::Placement measured_placement() {
  launch::Placement placement = standard_placement();
  for (auto& [id, nest] : placement.nests) nest.device = kFirstDevice;
  for (const std::string id : {"shift", "rows"}) {
    placement.nests.emplace(id + "_without_steps", placement.nests[id]).first->second.routine.steps.clear();
  }
  placement.start_before_main = true;
  return placement;
}

}  // namespace
}  // namespace clocl::test

int main(int argc, char** argv) {
  clocl::test::start(clocl::test::measured_placement(), 0);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
