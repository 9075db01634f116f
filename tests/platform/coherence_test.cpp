// Which bytes move, and when.
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/platform/harness.h"

namespace clocl::test {
namespace {

class Coherence : public ::testing::Test {
 protected:
  static constexpr size_t kCount = 1024, kBytes = kCount * sizeof(cl_int);

  Coherence() {
    for (FakeDeviceState& device : fake().devices)
      device.uploaded = device.downloaded = device.launches = device.events = 0;
  }
  ~Coherence() override {
    fake().stalled = false;
    fake().memory_elsewhere = 0;
  }

  static FakeDeviceState& gpu(size_t index) { return fake().devices[index]; }
};

TEST_F(Coherence, EveryDeviceReadsWhatEveryOtherWrote) {
  const Rig rig(kRealDevices);
  const size_t count = rig.context.devices().size();
  ASSERT_GE(count, 2);
  for (size_t writer = 0; writer < count; ++writer) {
    for (size_t reader = 0; reader < count; ++reader) {
      const Buffer source(rig.context, iota(kCount)), target(rig.context, Ints(kCount, 1000));
      const Event written = rig.add({rig[writer], {kCount}}, source, 7);
      rig.sum({rig[reader], {kCount}, {}, {written}}, target, source);
      EXPECT_EQ(target.read(), iota(kCount, 1007)) << rig[writer].name() << " to " << rig[reader].name();
    }
  }
}

TEST_F(Coherence, ReadersAndWritersOfDisjointPartsRunTogetherAndMoveOnlyTheirBytes) {
  const Rig rig(kTwoFakes);
  const Buffer shared(rig.context, Ints(kCount / 2, 5)), result(rig.context, iota(kCount));
  fake().stalled = true;
  const Event first = rig.sum({rig[0], {kCount / 2}}, result.part(0, kCount / 2), shared);
  const Event second = rig.sum({rig[1], {kCount / 2}}, result.part(kCount / 2, kCount / 2), shared);
  EXPECT_TRUE(eventually([&] { return status_of(first) == CL_RUNNING && status_of(second) == CL_RUNNING; }));
  fake().stalled = false;
  EXPECT_EQ(result.read(), iota(kCount, 5));
  for (const size_t device : {0, 1}) {
    EXPECT_EQ(gpu(device).uploaded, kBytes);
    EXPECT_EQ(gpu(device).downloaded, kBytes / 2);
  }
}

TEST_F(Coherence, OverlappingSubBuffersMoveOnlyTheirOverlap) {
  const Rig rig(kTwoFakes);
  const Buffer whole(rig.context, Ints(96));
  const Event first = rig.add({rig[0], {64}}, whole.part(0, 64), 1);
  rig.add({rig[1], {64}, {}, {first}}, whole.part(32, 64), 10).wait();
  EXPECT_EQ(gpu(0).downloaded, 32 * sizeof(cl_int));
  const Ints values = whole.read();
  for (size_t i = 0; i < values.size(); ++i) EXPECT_EQ(values[i], (i < 64 ? 1 : 0) + (i >= 32 ? 10 : 0)) << i;
}

TEST_F(Coherence, EqualSubBuffersShareOneOfTheDriversAndOldOnesGo) {
  const Rig rig(kOneFake);
  constexpr size_t kSizes = 5000;
  const Buffer whole(rig.context, Ints(kSizes));
  const size_t before = gpu(0).sub_buffers;
  const auto first = whole.part(0, 1), second = whole.part(0, 1);
  for (const auto& part : {first, second}) rig.add({rig[0], {1}}, part, 1);
  EXPECT_EQ(gpu(0).sub_buffers, before + 1);
  for (size_t size = 2; size < kSizes; ++size) rig.add({rig[0], {1}}, whole.part(0, size), 1);
  EXPECT_LT(gpu(0).sub_buffers, before + kSizes / 2);
  rig.add({rig[0], {1}}, first, 1);
  EXPECT_THAT(second.read(), ElementsAre(kSizes + 1));
}

TEST_F(Coherence, TransfersMoveOnlyTheRangeAskedFor) {
  const Rig rig(kOneFake);
  const Buffer<cl_int> buffer(rig.context, kCount);
  buffer.part(32, 8).write(iota(8));
  rig.add({rig[0], {kCount}}, buffer, 1);
  EXPECT_EQ(buffer.part(32, 4).read(), iota(4, 1));
  EXPECT_EQ(gpu(0).uploaded, 32);
  EXPECT_EQ(gpu(0).downloaded, 16);
}

TEST_F(Coherence, AMapThatOnlyWritesCopiesNothingBack) {
  const Rig rig(kOneFake);
  const Buffer buffer(rig.context, Ints(kCount));
  rig.add({rig[0], {kCount}}, buffer, 1);
  const auto map = [&](cl_map_flags flags) {
    return static_cast<cl_int*>(
        create(clEnqueueMapBuffer, rig.queue(), buffer.get(), CL_TRUE, flags, 0, 16, 0, nullptr, nullptr));
  };
  cl_int* mapped = map(CL_MAP_WRITE_INVALIDATE_REGION);
  std::fill_n(mapped, 4, 50);
  ASSERT_CL(clEnqueueUnmapMemObject(rig.queue(), buffer.get(), mapped, 0, nullptr, nullptr));
  rig.add({rig[0], {kCount}}, buffer, 1).wait();
  EXPECT_EQ(gpu(0).downloaded, 0);
  EXPECT_EQ(gpu(0).uploaded, kBytes + 16);

  mapped = map(CL_MAP_READ);
  EXPECT_THAT(Ints(mapped, mapped + 4), Each(51));
  ASSERT_CL(clEnqueueUnmapMemObject(rig.queue(), buffer.get(), mapped, 0, nullptr, nullptr));
  rig.add({rig[0], {kCount}}, buffer, 1).wait();
  EXPECT_EQ(gpu(0).downloaded, 16);
  EXPECT_EQ(gpu(0).uploaded, kBytes + 16);
}

TEST_F(Coherence, MigrationMovesContentsOnlyIfTheyMatter) {
  const Rig rig(kTwoFakes);
  const Buffer buffer(rig.context, iota(kCount));
  cl_mem memory = buffer.get();
  ASSERT_CL(clEnqueueMigrateMemObjects(rig.queue(0), 1, &memory, 0, 0, nullptr, nullptr));
  rig.context.finish();
  EXPECT_EQ(gpu(0).uploaded, kBytes);
  ASSERT_CL(clEnqueueMigrateMemObjects(rig.queue(1), 1, &memory, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr,
                                       nullptr));
  rig.add({rig[1], {kCount}}, buffer, 1).wait();
  EXPECT_EQ(gpu(1).uploaded, 0);
}

TEST_F(Coherence, ACpuWorksInPlaceOnHostMemory) {
  const Rig rig(kPocl);
  Ints host = iota(kCount + 1);
  cl_mem memory = create(clCreateBuffer, rig.context.get(), CL_MEM_USE_HOST_PTR, kBytes, &host[1]);
  ASSERT_CL(rig.add_to(rig.queue(), memory, kCount, 3));
  rig.context.finish();
  EXPECT_EQ(Ints(host.begin() + 1, host.end()), iota(kCount, 4));
  EXPECT_CL(clReleaseMemObject(memory));
}

TEST_F(Coherence, AFullDeviceEvictsTheLeastRecentBuffer) {
  const Rig rig("name = fake-small");
  constexpr size_t kThird = FakeDriverState::kSmallMemory / 3 / sizeof(cl_int);
  std::vector<Buffer<cl_int>> buffers;
  for (int i = 0; i < 3; ++i) buffers.emplace_back(rig.context, iota(kThird, i));
  for (const int i : {1, 0, 2}) rig.add({rig[0], {kThird}}, buffers[i], 10).wait();
  buffers.emplace_back(rig.context, iota(kThird, 13));
  EXPECT_EQ(gpu(2).downloaded, kThird * sizeof(cl_int));
  for (const int i : {0, 2}) rig.add({rig[0], {kThird}}, buffers[i], 0).wait();
  EXPECT_EQ(gpu(2).downloaded, kThird * sizeof(cl_int));
  rig.add({rig[0], {kThird}}, buffers[1], 0);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(buffers[i].read(), iota(kThird, i + 10));
}

TEST_F(Coherence, EvictsWhenTheDriverRunsOutFirst) {
  const Rig rig(kOneFake);
  fake().memory_elsewhere = FakeDriverState::kMemory - gpu(0).allocated - kBytes;
  const Buffer first(rig.context, iota(kCount)), second(rig.context, iota(kCount));
  for (int round = 0; round < 2; ++round) {
    rig.add({rig[0], {kCount}}, first, 1);
    rig.add({rig[0], {kCount}}, second, 2);
  }
  EXPECT_EQ(first.read(), iota(kCount, 2));
  EXPECT_EQ(second.read(), iota(kCount, 4));
}

TEST_F(Coherence, ADeviceIsLimitedOnlyByItsOwnAbilities) {
  const Rig rig("name = fake-0 OR name = fake-small");
  constexpr size_t kMany = FakeDriverState::kSmallMemory;
  const Buffer large(rig.context, iota(kMany)), small(rig.context, iota(kCount));
  rig.add({rig[0], {kMany}, {256}}, large, 1);
  rig.add({rig[0], {32}}, small.part(32, 32), 1);
  EXPECT_EQ(rejection([&] { rig.add({rig[1], {kMany}}, large, 1); }).first, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EXPECT_EQ(rejection([&] { rig.add({rig[1], {256}, {256}}, small, 1); }).first, CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(rejection([&] { rig.add({rig[1], {32}}, small.part(32, 32), 1); }).first, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(large.read(), iota(kMany, 1));
}

TEST_F(Coherence, LargeTransfersGoThroughTheRingInBothDirections) {
  const Rig rig(kOneFake);
  const auto prepare = clGetExtensionFunctionAddressForPlatform(
      info<cl_platform_id>(clGetDeviceInfo, rig[0].id(), CL_DEVICE_PLATFORM), "clPrepareQueueCLOCL");
  ASSERT_CL(reinterpret_cast<clPrepareQueueCLOCL_fn>(prepare)(rig.queue()));
  const Ints values = iota(18 << 20);
  const auto* bytes = reinterpret_cast<const char*>(values.data()) + 1;
  for (const size_t size : {1 << 20, (5 << 20) + 3, (70 << 20) + 77}) {
    const Buffer<char> buffer(rig.context, size + 5);
    std::string back(size + 2, '!');
    gpu(0).largest_transfer = 0;
    ASSERT_CL(clEnqueueWriteBuffer(rig.queue(), buffer.get(), CL_FALSE, 5, size, bytes, 0, nullptr, nullptr));
    ASSERT_CL(clEnqueueReadBuffer(rig.queue(), buffer.get(), CL_TRUE, 5, size, &back[1], 0, nullptr, nullptr));
    EXPECT_TRUE(back == '!' + std::string(bytes, size) + '!') << size;
    EXPECT_LT(gpu(0).largest_transfer, size);
  }
}

TEST_F(Coherence, LargeBuffersTravelBetweenRealDevices) {
  const Rig rig(kRealDevices + " AND name != oclgrind");
  const Ints values = iota((40 << 20) / sizeof(cl_int) + 1024);
  const Buffer<cl_int> buffer(rig.context, values.size());
  buffer.write(values);
  std::vector<Event> after;
  for (const size_t device : {0, 1, 0}) after = {rig.add({rig[device], {values.size()}, {}, after}, buffer, 1)};
  EXPECT_TRUE(buffer.read() == iota(values.size(), 3));
}

TEST_F(Coherence, ALaunchInPlaceReachesTheDriverInsideItsCallAndWithoutAnEvent) {
  const Rig rig(kOneFake);
  const Buffer buffer(rig.context, Ints(kCount));
  gpu(0).events = 0;
  for (size_t launch = 1; launch <= 100; ++launch) {
    ASSERT_CL(rig.add_to(rig.queue(), buffer.get(), kCount, 1));
    ASSERT_EQ(gpu(0).launches, launch);
  }
  EXPECT_THAT(buffer.read(), Each(100));
  EXPECT_EQ(gpu(0).events, 0);
}

TEST_F(Coherence, TheTraceHasKernelsAndTransfers) {
  const std::filesystem::path file = scratch() / "a trace.json";
  in_new_process({{"CLOCL_TRACE", file}}, [] {
    const Rig rig(kTwoFakes);
    const Buffer buffer(rig.context, Ints(kCount));
    rig.add({rig[1], {kCount}, {}, {rig.add({rig[0], {kCount}}, buffer, 1)}}, buffer, 1);
    rig.context.finish();
    ASSERT_CL(rig.add_to(rig.queue(1), buffer.get(), kCount, 1));  // Nobody waits for it.
  });
  const auto trace = nlohmann::json::parse(std::ifstream(file));
  std::vector<std::string> events;
  for (const auto& event : trace.at("traceEvents")) {
    events.push_back(event.value("cat", "") + " " + event.value("name", "") + " " + event["args"].value("device", "") +
                     " " + std::to_string(event["args"].value("bytes", 0)));
  }
  EXPECT_THAT(events, ElementsAre("transfer upload fake-0 4096", "kernel add fake-0 0", "transfer download fake-0 4096",
                                  "transfer upload fake-1 4096", "kernel add fake-1 0", "kernel add fake-1 0"));
}

}  // namespace
}  // namespace clocl::test
