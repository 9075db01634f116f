#include "devices/staging/copy_crew.h"

#include <hwloc.h>
#include <hwloc/linux.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>

#include "devices/background_thread.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace clocl::devices {
namespace {

constexpr size_t kPieceSize = 128 << 10;
constexpr size_t kSmallestChunk = 512 << 10;
constexpr size_t kLargestChunk = 4 << 20;
constexpr size_t kMaxCopyThreads = 11;
constexpr size_t kPiecesPerThread = 2;

// Bypasses the cache: the destination is not read first, and the source of the next piece is not displaced.
void copy_streaming(std::byte* to, const std::byte* from, size_t size) {
#ifdef __SSE2__
  constexpr size_t kLine = 64;
  const size_t head = std::min(size, -reinterpret_cast<uintptr_t>(to) % kLine);
  std::memcpy(to, from, head);
  size_t done = head;
  for (; done + kLine <= size; done += kLine) {
    const auto* source = reinterpret_cast<const __m128i*>(from + done);
    auto* target = reinterpret_cast<__m128i*>(to + done);
#pragma GCC unroll 4
    for (size_t i = 0; i < kLine / sizeof(__m128i); ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
  }
  _mm_sfence();
  std::memcpy(to + done, from + done, size - done);
#else
  std::memcpy(to, from, size);
#endif
}

// The cores this process may use, narrowed to those next to the device when that leaves enough of them.
cpu_set_t cores_near(const std::string& pci_address) {
  cpu_set_t allowed, near;
  CPU_ZERO(&allowed);
  CPU_ZERO(&near);
  sched_getaffinity(0, sizeof allowed, &allowed);
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> local(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  const std::string path = "/sys/bus/pci/devices/" + pci_address + "/local_cpus";
  if (hwloc_linux_read_path_as_cpumask(path.c_str(), local.get()) != 0) return allowed;
  for (unsigned core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && hwloc_bitmap_isset(local.get(), core)) CPU_SET(core, &near);
  }
  return CPU_COUNT(&near) > static_cast<int>(kMaxCopyThreads / 2) ? near : allowed;
}

void copy_until_claimed(CopyJob& job) {
  constexpr int kSpinsBeforeSleep = 2000;
  for (int spins = 0; !job.all_claimed();) {
    if (job.copy_piece()) {
      spins = 0;
    } else if (++spins < kSpinsBeforeSleep) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  }
}

}  // namespace

CopyJob::CopyJob(Direction direction, std::span<std::byte> host, std::span<std::byte> ring)
    : direction_(direction),
      host_(host),
      ring_(ring),
      chunk_size_(std::clamp(std::bit_floor(host.size() / 4), kSmallestChunk, kLargestChunk)),
      slots_(std::min(ring.size() / chunk_size_, kMaxSlots)),
      pieces_((host.size() + kPieceSize - 1) / kPieceSize) {}

std::span<std::byte> CopyJob::slot(size_t chunk) const {
  return ring_.subspan(chunk % slots_ * chunk_size_, std::min(chunk_size_, host_.size() - offset(chunk)));
}

void CopyJob::open(size_t count) {
  open_pieces_.store(std::min(pieces_, count * (chunk_size_ / kPieceSize)), std::memory_order_release);
}

bool CopyJob::copy_piece() {
  size_t piece = next_piece_.load(std::memory_order_relaxed);
  do {
    if (piece >= open_pieces_.load(std::memory_order_acquire)) return false;
  } while (!next_piece_.compare_exchange_weak(piece, piece + 1, std::memory_order_relaxed));

  const size_t begin = piece * kPieceSize;
  const size_t size = std::min(kPieceSize, host_.size() - begin);
  const size_t chunk = begin / chunk_size_;
  std::byte* const pinned = slot(chunk).data() + begin % chunk_size_;
  if (direction_ == Direction::kUpload) {
    copy_streaming(pinned, &host_[begin], size);
  } else {
    copy_streaming(&host_[begin], pinned, size);
  }
  copied_bytes_[chunk % slots_].fetch_add(size, std::memory_order_release);
  return true;
}

bool CopyJob::copied(size_t chunk) const {
  const size_t earlier_turns = chunk / slots_ * chunk_size_;
  return copied_bytes_[chunk % slots_].load(std::memory_order_acquire) >= earlier_turns + slot(chunk).size();
}

void CopyJob::abandon() {
  const size_t claimed = std::min(host_.size(), next_piece_.exchange(pieces_) * kPieceSize);
  for (;; std::this_thread::yield()) {
    size_t done = 0;
    for (const auto& bytes : copied_bytes_) done += bytes.load(std::memory_order_acquire);
    if (done >= claimed) return;
  }
}

CopyCrew::CopyCrew(const std::string& pci_address) {
  const cpu_set_t cores = cores_near(pci_address);
  const size_t wanted = std::min<size_t>(kMaxCopyThreads, std::max(1, CPU_COUNT(&cores)) - 1);
  const auto body = [this, cores] {
    sched_setaffinity(0, sizeof cores, &cores);
    serve();
  };
  while (threads_ < wanted && start_background_thread("clocl-copy", body)) ++threads_;
}

void CopyCrew::help_with(std::shared_ptr<CopyJob> job) {
  const size_t helpers = std::min(threads_, job->pieces() / kPiecesPerThread);
  {
    const std::lock_guard lock(mutex_);
    job_ = std::move(job);
    vacancies_ = helpers;
  }
  if (helpers > 0) wanted_.notify_one();
}

// Each thread that wakes calls two more, which keeps the cost of waking them off the caller.
void CopyCrew::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    wanted_.wait(lock, [this] { return vacancies_ > 0; });
    const size_t more = std::min<size_t>(--vacancies_, 2);
    const std::shared_ptr<CopyJob> job = job_;
    lock.unlock();
    for (size_t i = 0; i < more; ++i) wanted_.notify_one();
    copy_until_claimed(*job);
  }
}

}  // namespace clocl::devices
