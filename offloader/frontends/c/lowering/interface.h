// The last step of lowering: settles what the host passes to a nest.
#pragma once

#include "offloader/frontends/c/lowering/memory.h"

namespace clocl::frontends::c::lowering {

// Drops the variables and arrays that nothing reads, and keeps as inputs only the variables whose value on entry
// matters. Returns the binding of what is left.
Binding settle_interface(ir::Nest& nest, Memory::Interface offered);

}  // namespace clocl::frontends::c::lowering
