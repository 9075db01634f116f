// The support library's containers, against plain models.
#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "offloader/support/c/heap_index.h"

namespace clocl::support {
namespace {

TEST(IntervalSet, AgreesWithABitSet) {
  constexpr size_t kSize = 64;
  std::mt19937 random(1);
  const auto any_range = [&] {
    const uintptr_t begin = random() % kSize;
    return Range{begin, std::min(kSize, begin + random() % 12)};
  };
  IntervalSet set;
  std::bitset<kSize> model;
  const auto first_run = [&](Range range, bool value) {
    while (!range.empty() && model[range.begin] != value) ++range.begin;
    uintptr_t end = range.begin;
    while (end < range.end && model[end] == value) ++end;
    return Range{range.begin, end};
  };
  const auto same = [](Range a, Range b) { return a == b || (a.empty() && b.empty()); };
  for (int step = 0; step < 20000; ++step) {
    const Range changed = any_range();
    const bool adding = random() % 2 == 0;
    adding ? set.add(changed) : set.remove(changed);
    for (uintptr_t byte = changed.begin; byte < changed.end; ++byte) model[byte] = adding;
    const Range asked = any_range();
    ASSERT_TRUE(same(set.first_within(asked), first_run(asked, true))) << "step " << step;
    ASSERT_TRUE(same(set.first_gap(asked), first_run(asked, false))) << "step " << step;
    ASSERT_EQ(set.empty(), model.none());
  }
}

TEST(HeapIndex, FindsBlocksOfEverySizeByAnyOfTheirBytes) {
  HeapIndex heap;
  ASSERT_TRUE(heap.reserve());
  std::vector<Range> blocks;
  uintptr_t address = (uintptr_t{1} << 40) - 10000;  // they cross from one part of the shadow into the next
  for (const size_t size : {1, 15, 40, 16383, 16384, 16385, 70000, 24, 1 << 30, 100}) {
    blocks.push_back({address, address + size});
    heap.add(blocks.back());
    address += size / 16 * 16 + 16;
  }
  for (const Range block : blocks) {
    for (const uintptr_t byte : {block.begin, block.begin + block.size() / 2, block.end - 1}) {
      EXPECT_EQ(heap.block_at(byte), block) << block.size();
    }
    EXPECT_TRUE(heap.block_at(block.end).empty());
  }
  for (const Range block : blocks) {
    const bool watched = block.size() % 2 == 0;
    if (watched) heap.watch(block);
    const HeapIndex::Removed removed = heap.remove(block.begin);
    EXPECT_EQ(removed.block, block);
    EXPECT_EQ(removed.watched, watched);
    EXPECT_TRUE(heap.block_at(block.end - 1).empty());
    EXPECT_TRUE(heap.remove(block.begin).block.empty());
  }
}

}  // namespace
}  // namespace clocl::support
