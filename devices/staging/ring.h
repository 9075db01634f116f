// Moves ordinary memory to and from a discrete device through a small pinned ring. While the device transfers one
// chunk, several threads copy the next ones.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "devices/device.h"
#include "devices/staging/copy_crew.h"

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

  std::span<std::byte> pinned_;
  CopyCrew& crew_;
  std::mutex mutex_;
  std::shared_ptr<Fence> last_use_;
};

}  // namespace clocl::devices
