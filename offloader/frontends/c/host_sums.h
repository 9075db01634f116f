// Which sums of products the host's compiler really fuses. One that fuses in general leaves some alone: GCC where it
// multiplies vectors and then adds their elements in order, and in every chain of sums when it tunes for AMD's cores.
#pragma once

#include <mutex>
#include <set>

#include "offloader/frontends/frontend.h"

namespace clocl::frontends::c {

class HostSums {
 public:
  HostSums(std::string compiler, SourceFile source) : compiler_(std::move(compiler)), source_(std::move(source)) {}

  // Whether the x86 code for this line rounds a product before it adds it. The first call compiles the source.
  // Any thread may call it.
  bool rounds_product(const ir::Origin& statement) const;

 private:
  std::string compiler_;
  SourceFile source_;
  mutable std::once_flag compiled_;
  mutable std::set<std::pair<std::string, int>> lines_;  // by file name as the assembler reads it, without folders
};

}  // namespace clocl::frontends::c
