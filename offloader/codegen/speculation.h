// Kernels that run on an assumption and check it as they go. After a fault, the support library undoes the whole
// routine and runs the original loop.
#pragma once

#include "offloader/schedule/mapping.h"

namespace clocl::codegen {

// What a fault in this kernel would mean, as a sentence about the user's program. Nothing if it assumes nothing.
std::optional<std::string> possible_fault(const Nest& nest, const schedule::Kernel& kernel);

}  // namespace clocl::codegen
