// The variant "tiled", which only a CPU has. Each size of tile costs isl a second or so, and is made on demand.
#pragma once

#include <mutex>

#include "offloader/schedule/target.h"
#include "offloader/schedule/tiling.h"
#include "offloader/schedule/variants.h"

namespace clocl::schedule {

class TiledVariant {
 public:
  // `nest` is in normal form. Both outlive this, and nothing else uses `affine` meanwhile.
  TiledVariant(const Nest& nest, analysis::Affine& affine);

  static const Knob& knob();
  // Null if the nest cannot be tiled, or does not use its data many times. Any thread may call this.
  const Variant* with(const Choices& choices) const;
  // Whether the tiles are likely to beat the other variants.
  bool is_promising() const;

 private:
  const Variant* in_size(const std::string& size) const;

  analysis::Affine& affine_;
  std::optional<Nest> expanded_;
  std::optional<analysis::Model> model_;
  std::optional<Polyhedra> polyhedra_;
  std::optional<isl::schedule> order_;
  mutable std::mutex making_;
  mutable std::map<std::string, std::optional<Variant>> made_;
};

}  // namespace clocl::schedule
