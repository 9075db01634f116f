#include "offloader/support/core/mirror.h"

#include <cstring>

namespace clocl::support {

// Calls visit(host bytes, their distance from the start of `range`) for each piece that `range` meets.
template <class Visit>
void Mirror::each_part(Range range, Visit visit) const {
  auto piece = std::ranges::upper_bound(pieces_, range.begin, {}, [](const Piece& p) { return p.in_buffer().end; });
  for (; piece != pieces_.end() && piece->offset < range.end; ++piece) {
    const Range part = piece->in_buffer() & range;
    if (!part.empty()) visit(part.shifted(-piece->shift()), part.begin - range.begin);
  }
}

void Mirror::send(Range range) {
  if (buffer_->shared) {
    if (!fresh_) device_.publish(*buffer_, range);
    return;
  }
  if (pieces_.size() == 1) {
    const std::byte* source = range.shifted(-pieces_[0].shift()).data();
    if (!device_.write_beside(*buffer_, range, source)) {
      host_in_use_until_ = std::max(host_in_use_until_, device_.write(*buffer_, range, source));
    }
  } else {
    std::vector<std::byte> packed(range.size());
    each_part(range, [&](Range host, size_t at) { std::memcpy(&packed[at], host.data(), host.size()); });
    device_.wait(device_.write(*buffer_, range, packed.data()));
  }
  device_.traffic().to_device += static_cast<int64_t>(range.size());
}

void Mirror::fetch(Range range) {
  if (buffer_->shared) {
    device_.collect(*buffer_, range);
    return;
  }
  if (pieces_.size() == 1) {
    device_.read(*buffer_, range, range.shifted(-pieces_[0].shift()).data());
  } else {
    const auto packed = std::make_unique_for_overwrite<std::byte[]>(range.size());
    device_.read(*buffer_, range, packed.get());
    each_part(range, [&](Range host, size_t at) { std::memcpy(host.data(), &packed[at], host.size()); });
  }
  device_.traffic().to_host += static_cast<int64_t>(range.size());
}

void Mirror::upload(Range range) {
  for (Range stale = on_device_.first_gap(range); !stale.empty(); stale = on_device_.first_gap(range)) {
    send(stale);
    on_device_.add(stale);
  }
}

bool Mirror::download_early() {
  const Range newer = dirty_.first_within(kEverywhere);
  if (newer.empty() || dirty_.overlaps({newer.end, kEverywhere.end}) || pieces_.size() != 1) return false;
  if (!device_.read_beside(*buffer_, newer, newer.shifted(-pieces_[0].shift()).data())) return false;
  device_.traffic().to_host += static_cast<int64_t>(newer.size());
  return true;
}

void Mirror::confirm_download() {
  device_.finish();
  dirty_.remove(kEverywhere);
}

void Mirror::used_by_kernels() {
  device_.note_use(*buffer_);
  if (buffer_->shared) host_in_use_until_ = device_.latest();
  yield_size_ = kSmallestYield;
  fresh_ = false;
}

void Mirror::written_by_kernels(Range range) {
  on_device_.add(range);
  dirty_.add(range);
}

void Mirror::discard(Range range) {
  on_device_.remove(range);
  dirty_.remove(range);
}

// A transfer costs about as much for a page as for a byte. Each further one before the next kernel takes four times as
// much, so a host loop that announces an array element by element causes a handful of transfers.
Range Mirror::yield(Range range, Access access) {
  const IntervalSet& in_the_way = access == Access::Write ? on_device_ : dirty_;
  if (!in_the_way.overlaps(range)) {
    const Range free = in_the_way.first_gap({range.begin, kEverywhere.end});
    return range | free;
  }
  if (range.size() < yield_size_) {
    range = {range.begin / yield_size_ * yield_size_, (range.end + yield_size_ - 1) / yield_size_ * yield_size_};
  }
  if (yield_size_ < buffer_->capacity) yield_size_ *= 4;
  for (Range newer = dirty_.first_within(range); !newer.empty(); newer = dirty_.first_within(range)) {
    fetch(newer);
    dirty_.remove(newer);
  }
  if (access == Access::Write) {
    settle();
    on_device_.remove(range);
  }
  return range;
}

void Mirror::forget_piece(size_t index) {
  settle();
  // Marks on a packed row stay: removing them would cut its neighbours' transfer in two.
  if (pieces_.size() == 1) discard(kEverywhere);
  pieces_[index].host = {};
}

}  // namespace clocl::support
