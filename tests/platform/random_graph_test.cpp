// Random command graphs, enqueued from several threads, against a sequential model. CLOCL_TEST_SEED picks other graphs.
//
// A round is a list of steps on overlapping sub-buffers. Each step waits for the earlier ones that it conflicts with,
// so every order that the platform may choose must give what the list gives, leaving out the steps that failed.
#include <future>
#include <random>
#include <thread>

#include "tests/platform/harness.h"

namespace clocl::test {
namespace {

constexpr size_t kThreads = 8, kStepsPerRound = 48, kRounds = 40, kBuffers = 6, kMostUnits = 2;
constexpr size_t kUnit = 128, kUnitsPerBuffer = 8;  // A unit's elements suit every device's sub-buffer alignment.

struct Region {
  size_t buffer, first, count;

  bool overlaps(const Region& other) const {
    return buffer == other.buffer && first < other.first + other.count && other.first < first + count;
  }
};

struct Step {
  enum Kind { kAdd, kSum, kCopy, kFill, kWrite, kMapAndAdd, kRead, kMigrate, kKinds };

  bool has_source() const { return kind == kSum || kind == kCopy; }
  bool writes() const { return kind < kRead; }
  bool changes_what(const Step& other) const {
    return writes() && (target.overlaps(other.target) || (other.has_source() && target.overlaps(other.source)));
  }

  Kind kind;
  Region target, source;
  cl_int value;
  size_t thread, queue;
  std::optional<Event> gate;
  cl_int gate_status = CL_COMPLETE;
  std::vector<size_t> after;

  Ints host;
  std::optional<Event> event;  // Empty if the call was refused, or has done all of its work.
  bool done_in_call = false;
  std::promise<void> enqueued;
  std::shared_future<void> is_enqueued = enqueued.get_future();
};

class RandomGraph {
 public:
  RandomGraph(const std::string& query, unsigned seed) : rig_(query), random_(seed) {
    for (const Device& device : rig_.context.devices()) {
      queues_.push_back(device.get());
      queues_.push_back(
          create(clCreateCommandQueue, rig_.context.get(), device.id(), CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    }
    for (size_t i = 0; i < kBuffers; ++i)
      buffers_.emplace_back(rig_.context, model_.emplace_back(iota(kUnit * kUnitsPerBuffer)));
    launch_widest_grids();
  }
  ~RandomGraph() {
    for (size_t i = 1; i < queues_.size(); i += 2) clReleaseCommandQueue(queues_[i]);
  }

  void run_round() {
    steps_.clear();
    while (steps_.size() < kStepsPerRound) add_step();
    std::vector<std::thread> threads;
    for (size_t thread = 0; thread < kThreads; ++thread)
      threads.emplace_back(&RandomGraph::enqueue_share, this, thread);
    for (Step& step : steps_) {
      if (!step.gate) continue;
      step.is_enqueued.wait_for(std::chrono::milliseconds(1));
      EXPECT_CL(clSetUserEventStatus(step.gate->get(), step.gate_status));
    }
    for (std::thread& thread : threads) thread.join();
    for (cl_command_queue queue : queues_) clFinish(queue);
    for (const Step& step : steps_) replay(step);
  }

  void expect_final_contents() {
    for (size_t i = 0; i < kBuffers; ++i) {
      Ints contents;
      EXPECT_TRUE(eventually([&] { return rejection([&] { contents = buffers_[i].read(); }).first == CL_SUCCESS; }));
      EXPECT_EQ(contents, model_[i]) << "buffer " << i;
    }
  }

  size_t completed = 0, failed = 0;

 private:
  // PoCL aborts if a kernel starts with a wider grid than ever before while another launch of it is running.
  void launch_widest_grids() const {
    const Buffer<cl_int> spare(rig_.context, Ints(kMostUnits * kUnit));
    for (const Device& device : rig_.context.devices()) {
      const Launch widest{device, {spare.size()}, {kUnit}};
      eventually([&] { return rejection([&] { rig_.add(widest, spare, 0).wait(); }).first == CL_SUCCESS; });
      eventually([&] { return rejection([&] { rig_.sum(widest, spare, spare).wait(); }).first == CL_SUCCESS; });
    }
  }

  size_t below(size_t limit) { return random_() % limit; }
  Region region_of(size_t units) {
    return {below(kBuffers), below(kUnitsPerBuffer - units + 1) * kUnit, units * kUnit};
  }

  void add_step() {
    const size_t units = 1 + below(kMostUnits);
    Step step{static_cast<Step::Kind>(below(Step::kKinds)),
              region_of(units),
              region_of(units),
              static_cast<cl_int>(below(1000)),
              below(kThreads),
              below(queues_.size())};
    if (step.has_source() && step.source.overlaps(step.target)) return;
    if (below(8) == 0) step.gate = user_event(rig_.context);
    if (below(5) == 0) step.gate_status = -1;
    for (size_t earlier = 0; earlier < steps_.size(); ++earlier) {
      if (step.changes_what(steps_[earlier]) || steps_[earlier].changes_what(step)) step.after.push_back(earlier);
    }
    step.host = iota(step.target.count, step.value);
    steps_.push_back(std::move(step));
  }

  void enqueue_share(size_t thread) {
    const Kernel add = rig_.program.kernel("add"), sum = rig_.program.kernel("sum");
    for (Step& step : steps_) {
      if (step.thread != thread) continue;
      std::vector<cl_event> waits;
      if (step.gate) waits.push_back(step.gate->get());
      for (const size_t earlier : step.after) {
        std::shared_future(steps_[earlier].is_enqueued).wait();
        if (steps_[earlier].event) waits.push_back(steps_[earlier].event->get());
      }
      cl_event event = nullptr;
      const cl_int status = enqueue(step, step.kind == Step::kSum ? sum : add, waits, &event);
      EXPECT_THAT(status,
                  ::testing::AnyOf(CL_SUCCESS, CL_OUT_OF_RESOURCES, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
      if (event != nullptr) step.event.emplace(event);
      step.enqueued.set_value();
    }
  }

  cl_int enqueue(Step& step, const Kernel& kernel, const std::vector<cl_event>& waits, cl_event* event) const {
    const auto part = [&](const Region& region) { return buffers_[region.buffer].part(region.first, region.count); };
    const Buffer<cl_int> target_part = part(step.target), source_part = part(step.source);
    cl_mem target = target_part.get(), source = source_part.get();
    cl_command_queue queue = queues_[step.queue];
    const size_t bytes = step.target.count * sizeof(cl_int), count = waits.size();
    const cl_event* after = waits.empty() ? nullptr : waits.data();
    switch (step.kind) {
      case Step::kCopy:
        return clEnqueueCopyBuffer(queue, source, target, 0, 0, bytes, count, after, event);
      case Step::kFill:
        return clEnqueueFillBuffer(queue, target, &step.value, sizeof step.value, 0, bytes, count, after, event);
      case Step::kWrite:
        return clEnqueueWriteBuffer(queue, target, CL_FALSE, 0, bytes, step.host.data(), count, after, event);
      case Step::kRead:
        return clEnqueueReadBuffer(queue, target, CL_FALSE, 0, bytes, step.host.data(), count, after, event);
      case Step::kMigrate:
        return clEnqueueMigrateMemObjects(queue, 1, &target, step.value % 2 * CL_MIGRATE_MEM_OBJECT_HOST, count, after,
                                          event);
      case Step::kMapAndAdd: {
        cl_int status = CL_SUCCESS;
        void* mapped = clEnqueueMapBuffer(queue, target, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, count, after,
                                          nullptr, &status);
        if (status != CL_SUCCESS) return status;
        for (cl_uint& element : std::span(static_cast<cl_uint*>(mapped), step.target.count)) element += step.value;
        step.done_in_call = true;
        return clEnqueueUnmapMemObject(queue, target, mapped, 0, nullptr, event);
      }
      default:
        EXPECT_CL(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &target));
        EXPECT_CL(step.kind == Step::kSum ? clSetKernelArg(kernel.get(), 1, sizeof(cl_mem), &source)
                                          : clSetKernelArg(kernel.get(), 1, sizeof step.value, &step.value));
        return clEnqueueNDRangeKernel(queue, kernel.get(), 1, nullptr, &step.target.count, &kUnit, count, after, event);
    }
  }

  void replay(const Step& step) {
    const cl_int status = step.event ? status_of(*step.event) : -1;
    ASSERT_LE(status, CL_COMPLETE) << "an event did not reach a final state";
    if (status != CL_COMPLETE && !step.done_in_call) {
      ++failed;
      return;
    }
    ++completed;
    ASSERT_TRUE(!step.gate || step.gate_status == CL_COMPLETE) << "a step ran although its user event failed";
    for (const size_t earlier : step.after) {
      ASSERT_TRUE(!steps_[earlier].event || status_of(*steps_[earlier].event) == CL_COMPLETE)
          << "a step ran after a failed one";
    }
    for (size_t i = 0; i < step.target.count; ++i) {
      auto& element = reinterpret_cast<cl_uint&>(model_[step.target.buffer][step.target.first + i]);
      const cl_uint source = model_[step.source.buffer][step.source.first + i];
      if (step.kind == Step::kAdd || step.kind == Step::kMapAndAdd) element += step.value;
      if (step.kind == Step::kSum) element += source;
      if (step.kind == Step::kCopy) element = source;
      if (step.kind == Step::kFill) element = step.value;
      if (step.kind == Step::kWrite) element = step.host[i];
      ASSERT_TRUE(step.kind != Step::kRead || static_cast<cl_uint>(step.host[i]) == element)
          << "a read differs from the model";
    }
  }

  Rig rig_;
  std::mt19937 random_;
  std::vector<cl_command_queue> queues_;
  std::vector<Buffer<cl_int>> buffers_;
  std::vector<Ints> model_;
  std::vector<Step> steps_;
};

void run_random_graphs(const Environment& environment) {
  if (std::string_view(OCLGRIND_ICD).empty()) GTEST_SKIP() << "Oclgrind, the second vendor, is not installed";
  in_new_process(environment, [] {
    const char* seed = std::getenv("CLOCL_TEST_SEED");
    RandomGraph graph(kRealDevices, seed != nullptr ? std::stoul(seed) : 1);
    for (size_t round = 0; round < kRounds && !::testing::Test::HasFailure(); ++round) graph.run_round();
    graph.expect_final_contents();
    EXPECT_GT(graph.completed, kRounds * kStepsPerRound / 2);
    EXPECT_GT(graph.failed, 0);
  });
}

TEST(RandomGraph, MatchesTheModel) { run_random_graphs({}); }

TEST(RandomGraph, MatchesTheModelWithFailingDevicesAndFullMemories) {
  run_random_graphs({{"CLOCL_FAIL_EVERY", "53"},
                     {"CLOCL_MEMORY_LIMIT", std::to_string(2 * kUnitsPerBuffer * kUnit * sizeof(cl_int))}});
}

}  // namespace
}  // namespace clocl::test
