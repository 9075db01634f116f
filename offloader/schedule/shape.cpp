#include "offloader/schedule/shape.h"

#include "offloader/schedule/shaping.h"

namespace clocl::schedule {
namespace {

Shaping shaped(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices) {
  Shaping shaping(nest, kernel, target, choices);
  (target.is_cpu ? shape_for_cpu : shape_for_gpu)(shaping);
  return shaping;
}

}  // namespace

int64_t Shape::group_size() const {
  int64_t size = lanes;
  for (const Cut& cut : cuts) size *= cut.items;
  return size;
}

int64_t Shape::copies() const {
  int64_t count = 1;
  for (const Cut& cut : cuts) count *= cut.copies;
  return count;
}

std::vector<Knob> shape_knobs(const std::vector<const Mapping*>& mappings, const Target& target) {
  // Some knobs matter only once another has turned the guessed technique off.
  const Choices probes[] = {{}, {{"team", "1x1"}, {"strip", "1x1"}}};
  std::map<std::string, Knob> consulted;
  for (const Mapping* mapping : mappings) {
    for (const Kernel* kernel : mapping->kernels()) {
      for (const Choices& choices : probes) consulted.merge(shaped(mapping->nest, *kernel, target, choices).consulted);
    }
  }
  std::vector<Knob> knobs;
  for (auto& [name, knob] : consulted) knobs.push_back(std::move(knob));
  return knobs;
}

bool fuses_sums(const Choices& choices) { return choices.contains("fma") && choices.at("fma") == "sums"; }

Choices choices_for_kernel(const Choices& choices, int number) {
  const std::string suffix = "@" + std::to_string(number);
  Choices own = choices;
  for (const auto& [name, value] : choices) {
    if (name.ends_with(suffix)) own[name.substr(0, name.size() - suffix.size())] = value;
  }
  return own;
}

Shape choose_shape(const Nest& nest, const Kernel& kernel, const Target& target, const Choices& choices) {
  return shaped(nest, kernel, target, choices).shape;
}

}  // namespace clocl::schedule
