// What is particular to <clocl/clocl.hpp>. The other tests use it too.
#include "tests/platform/harness.h"

namespace clocl::test {
namespace {

TEST(Header, PassesLocalMemoryAndStructures) {
  struct Shift {
    cl_int by;
  };
  const Context context(kPocl);
  const Kernel reverse = Program(context, R"(
      typedef struct { int by; } Shift;
      kernel void reverse(global int* values, local int* tile, Shift shift) {
        tile[get_local_id(0)] = values[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        values[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)] + shift.by;
      })")
                             .kernel("reverse");
  const Buffer values(context, iota(4));
  EXPECT_GT(reverse({context.devices()[0], {4}, {2}}, values, Local<cl_int>{2}, Shift{10}).duration().count(), 0);
  EXPECT_THAT(values.read(), ElementsAre(11, 10, 13, 12));
}

TEST(Header, PassesManyBuffers) {
  const Context context(kPocl);
  std::string parameters, total;
  std::vector<Buffer<cl_int>> buffers;
  for (int i = 0; i < 20; ++i) {
    parameters += ", global int* b" + std::to_string(i);
    total += " + *b" + std::to_string(i);
    buffers.emplace_back(context, Ints{i});
  }
  const Kernel sum =
      Program(context, "kernel void sum(global int* to" + parameters + ") { *to =" + total + "; }").kernel("sum");
  const Event gate = user_event(context);
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    sum({context.devices()[0], {1}, {}, {gate}}, buffers[0], buffers[kIndex]...);
  }(std::make_index_sequence<20>());
  ASSERT_CL(clSetUserEventStatus(gate.get(), CL_COMPLETE));
  EXPECT_THAT(buffers[0].read(), ElementsAre(190));
}

TEST(Header, APartOfAPartOutlivesItsBuffer) {
  const Context context(kOneFake);
  const auto part = Buffer(context, iota(128)).part(32, 64).part(32, 2);
  EXPECT_THAT(part.read(), ElementsAre(64, 65));
  EXPECT_EQ(rejection([&] { part.part(1, 2); }).first, CL_INVALID_VALUE);
}

TEST(Header, ErrorsCarryTheirReason) {
  const Rig rig(kOneFake);
  const Buffer buffer(rig.context, iota(4));
  EXPECT_THAT(rejection([] { Context("type = tpu"); }).second, HasSubstr("column 8"));
  EXPECT_THAT(rejection([] { Program(Context(kPocl), "kernel void k() { undeclared; }"); }).second,
              HasSubstr("undeclared"));
  EXPECT_THAT(rejection([&] { rig.add({rig[0], {4}}, buffer); }).second, HasSubstr("takes 2 argument"));
  EXPECT_THAT(rejection([&] { rig.add({rig[0], {4, 1}, {4}}, buffer, 1); }).second, HasSubstr("dimensions"));
  EXPECT_THAT(rejection([&] { buffer.write(iota(5)); }).second, HasSubstr("exceeds a 16-byte buffer"));
}

}  // namespace
}  // namespace clocl::test
