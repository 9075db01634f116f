// Where devices sit in this machine, according to hwloc.
#pragma once

#include <CL/cl_ext.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

struct hwloc_topology;

namespace clocl::info {

struct Place {
  std::vector<unsigned> numa_nodes;  // Empty if unknown.
  std::string cores;                 // Such as "0-15".
  std::string pci;                   // Such as "0000:3b:00.0"; empty for a device that is on no bus.
};

class Topology {
 public:
  Topology();

  std::string summary() const;
  Place of_cpu() const;
  Place of_pci(const cl_device_pci_bus_info_khr& address) const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> topology_;
};

}  // namespace clocl::info
