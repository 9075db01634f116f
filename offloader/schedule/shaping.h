// What the choosers of a CPU's and a GPU's shapes have in common.
#pragma once

#include "offloader/schedule/contraction.h"
#include "offloader/schedule/shape.h"

namespace clocl::schedule {

// A knob's value, along the fastest axis and along the next one.
struct Pair {
  int64_t x = 1;
  int64_t y = 1;
};

// A shape in the making, which starts with one iteration for each work-item.
struct Shaping {
  Shaping(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices);

  // The value that the choices give the knob, unless that is "auto" or none of its own. Notes that the knob matters.
  std::optional<Pair> chosen(const Knob& knob);
  bool can_interleave() const;
  bool has_inner_loop() const;
  // The smallest power of two that covers a short axis.
  int64_t useful_width(size_t axis) const;
  // Unless that would make too much code.
  void interleave(Pair copies);
  // Sets `y` to the second axis of the contraction, if the kernel is one.
  std::optional<Contraction> as_contraction();

  const Nest& nest;
  const Kernel& kernel;
  const Target& target;
  const Choices& choices;
  size_t x = 0;
  std::optional<size_t> y;
  Shape shape;
  std::map<std::string, Knob> consulted;
};

void shape_for_cpu(Shaping& shaping);
void shape_for_gpu(Shaping& shaping);

}  // namespace clocl::schedule
