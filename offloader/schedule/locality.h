// How a kernel's accesses move through memory as its counters advance.
#pragma once

#include "offloader/schedule/mapping.h"

namespace clocl::schedule {

enum class Pace {
  Still,      // the same element
  Adjacent,   // the same or the next cache line
  Scattered,  // a line of its own for each value of the counter
};

Pace pace_of(const ir::Array& array, const std::vector<Expr>& indices, VariableId counter);

// Calls `visit` for the loads and the store of the statement itself.
void visit_accesses(const Stmt& stmt, const std::function<void(ArrayId, const std::vector<Expr>& indices)>& visit);

// How badly the accesses in `body` suit work-items that differ in `counter`. Below zero, they suit them.
double scatter_along(const Nest& nest, const Body& body, VariableId counter);

// The axis whose neighbouring iterations most often touch neighbouring memory. The kernel has an axis.
size_t fastest_axis(const Nest& nest, const Kernel& kernel);

// Whether it is a loop, or a branch around one, that takes the same course whatever the `varying` variables are.
bool is_common_control(const Stmt& stmt, const VariableSet& varying);

// The scatter along `counter` inside the loops of `body` that all its values run alike. Nothing without such a loop.
std::optional<double> scatter_in_common_loops(const Nest& nest, const Body& body, VariableId counter);

// Whether neighbours along the axis run the same inner loop and load the same elements in it.
bool shares_loads_along(const Kernel& kernel, size_t axis);

}  // namespace clocl::schedule
