// Moves ordinary memory to and from a discrete device through a small pinned ring. While the device transfers one
// chunk, several threads copy the next ones.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "devices/device.h"
#include "devices/staging/crew.h"

namespace clocl::devices {

class Ring {
 public:
  static constexpr size_t kSize = 32 << 20;
  static constexpr size_t kSmallestTransfer = 1 << 20;

  // The transfers of the first and the last chunk.
  struct Ends {
    std::shared_ptr<Fence> first, last;
  };

  // `pinned` has kSize bytes.
  Ring(std::byte* pinned, const std::string& pci_address);

  // Carries out a linear copy with one side on the host, as smaller copies on `stream`, which must not stage them
  // again. On return the host's memory is no longer in use; an upload may still be in flight.
  Ends transfer(const Copy& copy, Stream& stream);

 private:
  class Pipeline;

  // One command of the device.
  struct Chunk {
    size_t pieces;
    std::shared_ptr<Fence> fence;
  };

  // Waits for the first chunk in flight, and returns its status.
  cl_int retire_oldest();

  std::byte* pinned_;
  Crew& crew_;
  std::mutex mutex_;
  // In pieces, counted on through every turn of the ring. Those from tail_ to head_ are in the chunks of in_flight_.
  size_t head_ = 0, tail_ = 0;
  std::deque<Chunk> in_flight_;
};

}  // namespace clocl::devices
