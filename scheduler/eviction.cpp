#include "scheduler/eviction.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace clocl::scheduler {

std::vector<size_t> choose_victims(std::span<const Resident> residents, size_t needed) {
  std::vector<size_t> order(residents.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return std::tie(residents[a].busy, residents[a].last_use) < std::tie(residents[b].busy, residents[b].last_use);
  });
  size_t freed = 0, count = 0;
  while (freed < needed && count < order.size()) freed += residents[order[count++]].size;
  order.resize(freed < needed ? 0 : count);
  return order;
}

}  // namespace clocl::scheduler
