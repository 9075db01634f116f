// The buffers that occupy a device's own memory, and their eviction.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>

namespace clocl::runtime {

class Device;
class Storage;

class Residency {
 public:
  Residency(Device& device, uint64_t capacity) : device_(device), capacity_(capacity) {}

  // Counts `storage` as resident, evicting others if the device is full. The caller has locked `held`, which stay.
  // Returns false if the room is with storages that other threads have locked: let go of everything and try again.
  bool admit(Storage& storage, std::span<Storage* const> held);
  void remove(Storage& storage);
  // For when the driver runs out before our count does. Returns whether anything left.
  bool evict_all_but(std::span<Storage* const> held);

  // Orders uses, for finding the least recent. Simultaneous uses may get the same number.
  uint64_t tick() {
    const uint64_t next = ticks_.load(std::memory_order_relaxed) + 1;
    ticks_.store(next, std::memory_order_relaxed);
    return next;
  }

 private:
  struct Candidates;
  Candidates lock_candidates(std::span<Storage* const> held);

  Device& device_;
  uint64_t capacity_;
  std::atomic<uint64_t> ticks_ = 0;
  std::mutex mutex_;
  uint64_t used_ = 0;
  std::map<Storage*, std::weak_ptr<Storage>> residents_;
};

}  // namespace clocl::runtime
