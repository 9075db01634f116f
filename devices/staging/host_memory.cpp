#include "devices/staging/host_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace clocl::devices {
namespace {

std::byte* page_of(std::byte* byte) { return byte - reinterpret_cast<uintptr_t>(byte) % getpagesize(); }

}  // namespace

// The stores bypass the cache. The processor's own prefetching stops at the end of each page, so ours is a page ahead.
void copy_streaming(std::byte* to, const std::byte* from, size_t size) {
  size_t done = 0;
#ifdef __SSE2__
  constexpr size_t kLine = 64, kAhead = 4096;
  done = std::min(size, -reinterpret_cast<uintptr_t>(to) % kLine);
  std::memcpy(to, from, done);
  for (; done + kLine <= size; done += kLine) {
    if (done + kAhead < size) _mm_prefetch(from + done + kAhead, _MM_HINT_T1);
    const auto* source = reinterpret_cast<const __m128i*>(from + done);
    auto* target = reinterpret_cast<__m128i*>(to + done);
#pragma GCC unroll 4
    for (size_t i = 0; i < kLine / sizeof(__m128i); ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, size - done);
}

bool looks_untouched(std::span<std::byte> memory) {
  unsigned char state = 0;
  return mincore(page_of(&memory[memory.size() / 2]), 1, &state) == 0 && (state & 1) == 0;
}

void populate([[maybe_unused]] std::span<std::byte> memory) {
#ifdef MADV_POPULATE_WRITE
  std::byte* const first = page_of(memory.data());
  madvise(first, memory.data() + memory.size() - first, MADV_POPULATE_WRITE);
#endif
}

}  // namespace clocl::devices
