// Gives each array of a run its place on the device.
#pragma once

#include <optional>
#include <vector>

#include "offloader/support/core/survey.h"

namespace clocl::support {

struct Binding : Layout {
  Mirror* mirror = nullptr;         // null if nothing is touched
  std::optional<Mirror> temporary;  // the mirror, if it lasts for this run only
  Buffer backup;                    // `written` as it was before the run, if that is needed

  void release();
};

class Binder {
 public:
  // With `keep`, known objects stay on the device after the run. With `share`, a CPU device may work in place.
  Binder(Device& device, MirrorTable& mirrors, Objects& objects, bool keep, bool share)
      : device_(device), mirrors_(mirrors), objects_(objects), keep_(keep), share_(share) {}

  // Uploads nothing. False if the device is full.
  bool bind(const launch::ArrayUse& use, Footprint& footprint, Binding& binding) const;

 private:
  bool bind_resident(Footprint& footprint, size_t element, Binding& binding) const;
  bool locate_rows(const Footprint& footprint, MirrorTable::Location at, Layout& layout) const;
  bool make_resident(const Footprint& footprint, size_t element) const;
  bool bind_temporary(const launch::ArrayUse& use, const Footprint& footprint, Binding& binding) const;
  std::vector<Row> whole_table(const Footprint& footprint) const;
  std::vector<Row> whole_block(const Footprint& footprint) const;
  std::optional<Mirror> mirror_of(Range host, bool share) const;
  std::optional<Mirror> pack(std::span<const Row> rows, Range Row::*part) const;

  Device& device_;
  MirrorTable& mirrors_;
  Objects& objects_;
  bool keep_;
  bool share_;
};

}  // namespace clocl::support
