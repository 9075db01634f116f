// What clocl costs and saves, beside each registered driver in the same process. Benchmarks are named
// MEASURE/DEVICE/{driver,clocl}. Both sides are called through their dispatch tables, with no loader.
#include <benchmark/benchmark.h>
#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <set>
#include <span>
#include <thread>

#include "devices/opencl/registry.h"
#include "icd/client/connection.h"

namespace {

using clocl::client::Connection;

constexpr const char* kSource = "kernel void store(global int* to, global const int* from, int i) { *to = *from + i; }";
constexpr int kLaunchesPerBatch = 1000;
constexpr size_t kPage = 4096;

void check(cl_int status) { Connection::check(status, "an OpenCL call"); }

// A queue and a kernel on one device, kept until the process ends.
class Session {
 public:
  Session(const Connection& api, cl_device_id device) : api_(api) {
    context_ = create(api_->clCreateContext, nullptr, 1u, &device, nullptr, nullptr);
    queue_ = create(api_->clCreateCommandQueue, context_, device, 0u);
    const char* source = kSource;
    cl_program program = create(api_->clCreateProgramWithSource, context_, 1u, &source, nullptr);
    check(api_->clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    kernel_ = create(api_->clCreateKernel, program, "store");
    for (cl_uint index = 0; index < 2; ++index) {
      cl_int zero = 0;
      cl_mem buffer = create(api_->clCreateBuffer, context_, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero);
      check(api_->clSetKernelArg(kernel_, index, sizeof(cl_mem), &buffer));
    }
    launch(0, false);
    finish();
  }

  // As in a time loop, one argument changes from each launch to the next.
  void launch(cl_int step, bool with_event) const {
    const size_t one = 1;
    cl_event event = nullptr;
    check(api_->clSetKernelArg(kernel_, 2, sizeof step, &step));
    check(api_->clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &one, &one, 0, nullptr,
                                       with_event ? &event : nullptr));
    if (with_event) api_->clReleaseEvent(event);
  }

  void finish() const { check(api_->clFinish(queue_)); }

  auto buffer(size_t size) const {
    return std::unique_ptr<_cl_mem, decltype(api_->clReleaseMemObject)>(
        create(api_->clCreateBuffer, context_, CL_MEM_READ_WRITE, size, nullptr), api_->clReleaseMemObject);
  }

  void transfer(bool upload, cl_mem buffer, std::span<char> host) const {
    check(upload
              ? api_->clEnqueueWriteBuffer(queue_, buffer, CL_TRUE, 0, host.size(), host.data(), 0, nullptr, nullptr)
              : api_->clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, host.size(), host.data(), 0, nullptr, nullptr));
    finish();
  }

 private:
  template <class Function, class... Arguments>
  static auto create(Function function, Arguments... arguments) -> decltype(function(arguments..., nullptr)) {
    cl_int status = CL_SUCCESS;
    const auto object = function(arguments..., &status);
    check(status);
    return object;
  }

  Connection api_;
  cl_context context_;
  cl_command_queue queue_;
  cl_kernel kernel_;
};

void launch_in_stream(benchmark::State& state, const Session* session, bool with_event) {
  while (state.KeepRunningBatch(kLaunchesPerBatch)) {
    for (int step = 0; step < kLaunchesPerBatch; ++step) session->launch(step, with_event);
    session->finish();
  }
}

void launch_and_finish(benchmark::State& state, const Session* session) {
  for (int step = 0; state.KeepRunning(); ++step) {
    session->launch(step, false);
    session->finish();
  }
}

void transfer(benchmark::State& state, const Session* session, bool upload, size_t size) {
  std::vector<char> host(size, 1);
  const auto buffer = session->buffer(size);
  session->transfer(true, buffer.get(), host);
  while (state.KeepRunning()) session->transfer(upload, buffer.get(), host);
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(size));
}

// As in a program that computes between its transfers: every helper thread has gone to sleep. With `fresh`, the host's
// pages have never been touched.
void lone_transfer(benchmark::State& state, const Session* session, bool upload, bool fresh, size_t size) {
  std::vector<char> memory(size + kPage, 1);
  const std::span host(memory.data() + -reinterpret_cast<uintptr_t>(memory.data()) % kPage, size);
  const auto buffer = session->buffer(size);
  session->transfer(true, buffer.get(), host);
  while (state.KeepRunning()) {
    state.PauseTiming();
    if (fresh) madvise(host.data(), size, MADV_DONTNEED);
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    state.ResumeTiming();
    session->transfer(upload, buffer.get(), host);
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(size));
}

void register_side(const std::string& side, const Connection& api, cl_device_id device) {
  const auto* session = new Session(api, device);
  const auto add = [&](const std::string& measure, auto function, auto... arguments) {
    const std::string name = measure + "/" + api.text(device, CL_DEVICE_NAME) + "/" + side;
    benchmark::RegisterBenchmark(name.c_str(), function, session, arguments...)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  };
  add("launch", launch_in_stream, false);
  add("launch_with_event", launch_in_stream, true);
  add("launch_and_finish", launch_and_finish);
  if (api.value<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE) return;
  for (const size_t megabytes : {1, 4, 32, 256}) {
    add("upload_" + std::to_string(megabytes) + "MB", transfer, true, megabytes << 20);
    add("download_" + std::to_string(megabytes) + "MB", transfer, false, megabytes << 20);
  }
  for (const size_t megabytes : {10, 30, 130}) {
    const std::string size = std::to_string(megabytes) + "MB";
    add("lone_upload_" + size, lone_transfer, true, false, megabytes << 20);
    add("lone_download_" + size, lone_transfer, false, false, megabytes << 20);
    add("lone_download_to_fresh_pages_" + size, lone_transfer, false, true, megabytes << 20);
  }
}

void register_driver(const std::string& library, const Connection& clocl) {
  const Connection driver(library);
  static std::set<cl_platform_id> seen{clocl.platform()};
  if (!seen.insert(driver.platform()).second) return;
  cl_device_id device = nullptr;
  check(driver->clGetDeviceIDs(driver.platform(), CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  register_side("driver", driver, device);
  register_side("clocl", clocl, clocl.first("name = \"" + driver.text(device, CL_DEVICE_NAME) + "\""));
}

}  // namespace

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  const Connection clocl;
  for (const std::string& library : clocl::devices::opencl::registered_libraries()) {
    try {
      register_driver(library, clocl);
    } catch (const clocl::client::Error& error) {
      std::fprintf(stderr, "skipping %s: %s\n", library.c_str(), error.what());
    }
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
}
