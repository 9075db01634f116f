#include "runtime/residency.h"

#include "runtime/storage.h"
#include "scheduler/eviction.h"

namespace clocl::runtime {

struct Residency::Candidates {
  std::vector<std::shared_ptr<Storage>> storages;
  std::vector<std::unique_lock<Storage>> locks;
  std::vector<scheduler::Resident> residents;
  uint64_t held_bytes = 0;
};

Residency::Candidates Residency::lock_candidates(std::span<Storage* const> held) {
  Candidates candidates;
  std::vector<std::shared_ptr<Storage>> others;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [storage, owner] : residents_) {
      if (std::count(held.begin(), held.end(), storage) > 0) {
        candidates.held_bytes += storage->size();
      } else if (auto alive = owner.lock()) {
        others.push_back(std::move(alive));
      }
    }
  }
  for (const auto& storage : others) {
    std::unique_lock lock(*storage, std::try_to_lock);
    if (!lock || !storage->allocated(device_)) continue;
    candidates.storages.push_back(storage);
    candidates.locks.push_back(std::move(lock));
    candidates.residents.push_back(storage->as_resident(device_));
  }
  return candidates;
}

bool Residency::admit(Storage& storage, std::span<Storage* const> held) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (used_ + storage.size() <= capacity_) {
      residents_.emplace(&storage, storage.weak_from_this());
      used_ += storage.size();
      return true;
    }
    const uint64_t needed = used_ + storage.size() - capacity_;
    lock.unlock();

    const Candidates candidates = lock_candidates(held);
    require(candidates.held_bytes + storage.size() <= capacity_, CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the command's memory objects do not fit in the {} bytes of {}", capacity_, device_.facts().name);
    const std::vector<size_t> victims = scheduler::choose_victims(candidates.residents, needed);
    if (victims.empty()) return false;
    for (const size_t victim : victims) candidates.storages[victim]->evict(device_);
  }
}

bool Residency::evict_all_but(std::span<Storage* const> held) {
  const Candidates candidates = lock_candidates(held);
  for (const auto& storage : candidates.storages) storage->evict(device_);
  return !candidates.storages.empty();
}

void Residency::remove(Storage& storage) {
  const std::lock_guard lock(mutex_);
  if (residents_.erase(&storage) > 0) used_ -= storage.size();
}

}  // namespace clocl::runtime
