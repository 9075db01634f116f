#include "tools/clocl-info/topology.h"

#include <fmt/core.h>
#include <hwloc.h>

#include <array>
#include <stdexcept>

namespace clocl::info {
namespace {

Place place_of(hwloc_obj_t object) {
  std::array<char, 1024> cores{};
  hwloc_bitmap_list_snprintf(cores.data(), cores.size(), object->cpuset);
  Place place{{}, cores.data()};
  for (int node = hwloc_bitmap_first(object->nodeset); node >= 0; node = hwloc_bitmap_next(object->nodeset, node)) {
    place.numa_nodes.push_back(node);
  }
  return place;
}

}  // namespace

// Only PCI objects are asked for: to find the others, hwloc's plug-ins would load OpenCL themselves.
Topology::Topology() : topology_(nullptr, hwloc_topology_destroy) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::runtime_error("cannot start hwloc");
  topology_.reset(topology);
  hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_load(topology) != 0) throw std::runtime_error("hwloc cannot read this machine's topology");
}

std::string Topology::summary() const {
  const auto count = [this](hwloc_obj_type_t type, const char* noun) {
    const int number = hwloc_get_nbobjs_by_type(topology_.get(), type);
    return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
  };
  return fmt::format("{}, {}, {}, {}", count(HWLOC_OBJ_PACKAGE, "package"), count(HWLOC_OBJ_NUMANODE, "NUMA node"),
                     count(HWLOC_OBJ_CORE, "core"), count(HWLOC_OBJ_PU, "hardware thread"));
}

Place Topology::of_cpu() const { return place_of(hwloc_get_root_obj(topology_.get())); }

Place Topology::of_pci(const cl_device_pci_bus_info_khr& address) const {
  hwloc_obj_t device = hwloc_get_pcidev_by_busid(topology_.get(), address.pci_domain, address.pci_bus,
                                                 address.pci_device, address.pci_function);
  Place place = device ? place_of(hwloc_get_non_io_ancestor_obj(topology_.get(), device)) : Place{};
  place.pci = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.pci_domain, address.pci_bus, address.pci_device,
                          address.pci_function);
  return place;
}

}  // namespace clocl::info
