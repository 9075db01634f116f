// From a plan to the files that a program reads at start.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "offloader/driver/devices.h"
#include "offloader/driver/subject.h"
#include "offloader/launch/placement.h"

namespace clocl::driver {

// Each digest stands for what runs, so plans that differ in knobs without effect have the same ones.
struct Placed {
  std::map<std::string, std::string> files;     // placement.json and the kernel sources, by name
  std::map<std::string, std::string> routines;  // by nest: a digest of its device, kernels and launches
  std::string digest;
  bool uses_cpu = false;
  bool has_float = false;
};

class Placer {
 public:
  // The arguments must outlive the object.
  Placer(const Subject& subject, const std::vector<Device>& devices) : subject_(subject), devices_(devices) {}

  // The plan names only the subject's candidates and these devices.
  Placed place(const search::Plan& plan);

 private:
  struct Generated {
    launch::PlacedNest nest;
    std::string digest;
  };
  const Generated& generate(const std::string& id, const Device& device, const schedule::Choices& choices);

  const Subject& subject_;
  const std::vector<Device>& devices_;
  std::map<std::tuple<std::string, std::string, schedule::Choices>, Generated> generated_;
};

}  // namespace clocl::driver
