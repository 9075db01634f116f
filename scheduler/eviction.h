// Which buffers leave a full device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace clocl::scheduler {

struct Resident {
  size_t size;
  uint64_t last_use;
  bool busy;  // Evicting it means waiting for a command.
};

// The indices of the residents to evict so that `needed` bytes come free: idle before busy, and least recently used
// first. Empty if even all of them are too few.
std::vector<size_t> choose_victims(std::span<const Resident> residents, size_t needed);

}  // namespace clocl::scheduler
