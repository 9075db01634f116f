#include "devices/staging/host_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace clocl::devices {
namespace {

std::byte* page_of(std::byte* byte) { return byte - reinterpret_cast<uintptr_t>(byte) % getpagesize(); }

// The kernel's entry for each page, or nothing if it will not tell.
std::vector<uint64_t> page_map(const std::byte* first, size_t pages) {
  std::vector<uint64_t> entries(pages);
  const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const auto offset = static_cast<off_t>(reinterpret_cast<uintptr_t>(first) / getpagesize() * sizeof(uint64_t));
  const auto size = static_cast<ssize_t>(pages * sizeof(uint64_t));
  if (pread(file, entries.data(), size, offset) != size) entries.clear();
  close(file);
  return entries;
}

bool is_copied_on_write(uint64_t entry) {
  constexpr uint64_t kPresent = 1ULL << 63, kOfAFile = 1ULL << 61, kExclusive = 1ULL << 56;
  return (entry & (kPresent | kOfAFile | kExclusive)) == kPresent;
}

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

void drop_shared_pages(std::span<std::byte> memory) {
  const size_t page = getpagesize();
  if (memory.size() < 2 * page) return;
  if (std::ranges::none_of(page_map(page_of(&memory[memory.size() / 2]), 1), is_copied_on_write)) return;
  std::byte* const first = page_of(&memory[page - 1]);
  const std::vector<uint64_t> entries = page_map(first, (memory.data() + memory.size() - first) / page);
  for (auto end = entries.begin(); end != entries.end();) {
    const auto begin = std::find_if(end, entries.end(), is_copied_on_write);
    end = std::find_if_not(begin, entries.end(), is_copied_on_write);
    madvise(first + (begin - entries.begin()) * page, (end - begin) * page, MADV_DONTNEED);
  }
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
