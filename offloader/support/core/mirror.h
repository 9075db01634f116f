// A device's copy of some host memory, and which of its bytes are valid where.
#pragma once

#include <vector>

#include "offloader/support/core/device.h"

namespace clocl::support {

enum class Access { Read, Write };

// Host memory and its place in a buffer.
struct Piece {
  Range host;
  size_t offset = 0;

  // What to add to a host address to get its offset.
  uintptr_t shift() const { return offset - host.begin; }
  Range in_buffer() const { return {offset, offset + host.size()}; }
};

// One object, or the rows of a pointer table packed at equal distances. All ranges are offsets in the buffer.
class Mirror {
 public:
  // `pieces` ascend by offset.
  Mirror(Device& device, Buffer buffer, std::vector<Piece> pieces)
      : device_(device), buffer_(std::move(buffer)), pieces_(std::move(pieces)) {}

  Device& device() const { return device_; }
  const Allocation& buffer() const { return *buffer_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  bool holds_nothing() const { return on_device_.empty(); }
  bool newer_on_device(Range range) const { return dirty_.overlaps(range); }

  // For the table's choice of what to evict.
  void pin_for(uint64_t run) { last_run_ = run; }
  bool pinned_for(uint64_t run) const { return last_run_ == run; }
  uint64_t last_run() const { return last_run_; }

  // Before kernels read `range`: uploads what is stale.
  void upload(Range range);
  // After kernels were enqueued.
  void used_by_kernels();
  void written_by_kernels(Range range);
  // The device's bytes are worthless, and the host's are right.
  void discard(Range range);

  // Before the host uses `range`: downloads what is newer on the device, and for a write forgets the device's copy.
  // Returns the range that is now ready for such access, which may be larger.
  Range yield(Range range, Access access);
  // Downloads all that is newer while later kernels run, if that can be done. Then confirm_download() must follow.
  bool download_early();
  void confirm_download();
  // Waits until the device no longer uses the host's memory.
  void settle() { device_.wait(host_in_use_until_); }
  // The host memory of a piece is about to end.
  void forget_piece(size_t index);

 private:
  static constexpr size_t kSmallestYield = 4096;

  void send(Range range);
  void fetch(Range range);
  template <class Visit>
  void each_part(Range range, Visit visit) const;

  Device& device_;
  Buffer buffer_;
  std::vector<Piece> pieces_;
  IntervalSet on_device_;
  IntervalSet dirty_;  // the part of on_device_ that the host lacks
  Device::Ticket host_in_use_until_ = 0;
  size_t yield_size_ = kSmallestYield;
  uint64_t last_run_ = 0;
  bool fresh_ = true;  // no kernel has used it
};

}  // namespace clocl::support
