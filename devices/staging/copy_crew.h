// Threads that copy between ordinary memory and a pinned ring, since one core cannot keep a PCIe link busy.
#pragma once

#include <sched.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>

namespace clocl::devices {

enum class Direction { kUpload, kDownload };

// One transfer, cut into chunks that take turns in the ring's slots. Chunks are cut into pieces, which any thread may
// claim once their chunk is open, so threads never wait for each other.
class CopyJob {
 public:
  static constexpr size_t kMaxSlots = 64;

  CopyJob(Direction direction, std::span<std::byte> host, std::span<std::byte> ring);

  size_t chunks() const { return (host_.size() + chunk_size_ - 1) / chunk_size_; }
  size_t slots() const { return slots_; }
  size_t pieces() const { return pieces_; }
  size_t offset(size_t chunk) const { return chunk * chunk_size_; }
  std::span<std::byte> slot(size_t chunk) const;

  // Allows the first `count` chunks to be copied.
  void open(size_t count);
  // Returns false if no piece can be claimed now.
  bool copy_piece();
  bool copied(size_t chunk) const;
  bool all_claimed() const { return next_piece_.load(std::memory_order_relaxed) >= pieces_; }
  // Afterwards no thread touches either memory.
  void abandon();

 private:
  Direction direction_;
  std::span<std::byte> host_, ring_;
  size_t chunk_size_, slots_, pieces_;
  alignas(64) std::atomic<size_t> next_piece_ = 0;
  alignas(64) std::atomic<size_t> open_pieces_ = 0;
  alignas(64) std::array<std::atomic<size_t>, kMaxSlots> copied_bytes_{};  // By slot, over all of its turns.
};

// Its threads run for the rest of the process, so it is never destroyed.
class CopyCrew {
 public:
  // The threads stay on the cores next to the PCI device with this address, such as 0000:3b:00.0, if it is known.
  explicit CopyCrew(const std::string& pci_address);
  ~CopyCrew() = delete;

  // Wakes as many threads as the job can occupy. The caller must copy too, since there may be none.
  void help_with(std::shared_ptr<CopyJob> job);

 private:
  void serve();

  size_t threads_ = 0;
  std::mutex mutex_;
  std::condition_variable wanted_;
  std::shared_ptr<CopyJob> job_;
  size_t vacancies_ = 0;
};

}  // namespace clocl::devices
