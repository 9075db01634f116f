// The C interface: notices for what lies behind pointers that the program's text cannot name one by one.
#include <cstring>

#include "offloader/support/c/process.h"

namespace clocl::support {
namespace {

// Takes every aligned word that could be a pointer for one.
class PointerWalk {
 public:
  explicit PointerWalk(Access access) : access_(access) {}

  // False if the objects cannot be told, or only at too high a cost.
  bool follow(Range table, int depth) {
    const size_t count = table.size() / sizeof(uintptr_t);
    if (table.empty() || count > words_left_) return false;
    words_left_ -= count;
    for (size_t index = 0; index < count; ++index) {
      uintptr_t word = 0;
      std::memcpy(&word, table.data() + index * sizeof word, sizeof word);
      if (word < kLowestAddress || word > kHighestAddress) continue;
      if (depth == 1) {
        process.runtime->yield_mirrors(surroundings(word), access_);
      } else if (!follow_pointer(word, depth - 1)) {
        return false;
      }
    }
    return true;
  }

  bool follow_pointer(uintptr_t pointer, int depth) {
    Range object = process.memory->object_at(pointer);
    if (object.empty()) object = process.memory->object_at(pointer - 1);  // it may point just past its end
    if (object.empty()) return !process.memory->readable({pointer, pointer + 1});
    return follow(object, depth);
  }

 private:
  static constexpr uintptr_t kLowestAddress = 4096;
  static constexpr uintptr_t kHighestAddress = uintptr_t{1} << 56;

  Access access_;
  size_t words_left_ = size_t{1} << 17;
};

// A walk cannot be remembered, as the pointers may change. A host loop that keeps asking is better served by a notice
// that can.
bool walks_too_often(uint64_t epoch) {
  constexpr int kMostWalksBetweenNests = 32;
  ThreadState& thread = this_thread();
  if (std::exchange(thread.walk_epoch, epoch) != epoch) thread.walks = 0;
  return thread.walks == kMostWalksBetweenNests || ++thread.walks == kMostWalksBetweenNests;
}

}  // namespace
}  // namespace clocl::support

void clocl_notice_reachable(const volatile void* address, size_t size, int depth, int access) {
  using namespace clocl::support;
  if (clocl_resident == 0 || in_library || address == nullptr) return;
  if (!walks_too_often(process.runtime->epoch()) && reinterpret_cast<uintptr_t>(address) % alignof(void*) == 0) {
    const LibraryScope scope;
    PointerWalk walk(access == CLOCL_READ ? Access::Read : Access::Write);
    const Range bytes = Range::at(address, size);
    if (size == 0 ? walk.follow_pointer(bytes.begin, depth)
                  : !process.memory->readable(bytes) || walk.follow(bytes, depth)) {
      return;
    }
  }
  clocl_notice_everything(access);
}
