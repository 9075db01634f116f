#include "offloader/schedule/tiled_variant.h"

#include "offloader/analysis/allowance.h"
#include "offloader/restructure/expansion.h"
#include "offloader/schedule/locality.h"

namespace clocl::schedule {
namespace {

const std::map<std::string, TileSizes> kTileSizes = {
    {"auto", {16, 16, 512, 16}}, {"small", {8, 8, 128, 8}}, {"large", {32, 32, 1024, 32}}};

}  // namespace

TiledVariant::TiledVariant(const Nest& nest, analysis::Affine& affine) : affine_(affine) {
  within_allowance(affine, [&] {
    expanded_ = restructure::expand_scalars(nest, affine);
    polyhedra_ = extract_polyhedra(model_.emplace(expanded_ ? *expanded_ : nest, affine));
    if (polyhedra_) order_ = find_tilable_order(*model_, *polyhedra_);
  });
}

const Knob& TiledVariant::knob() {
  static const Knob kKnob = {"cache", {"auto", "large", "small"}};
  return kKnob;
}

const Variant* TiledVariant::with(const Choices& choices) const {
  const Variant* const usual = in_size("auto");
  const auto wish = choices.find(knob().name);
  if (usual == nullptr || wish == choices.end() || !kTileSizes.contains(wish->second)) return usual;
  const Variant* const wanted = in_size(wish->second);
  return wanted != nullptr ? wanted : usual;
}

const Variant* TiledVariant::in_size(const std::string& size) const {
  const std::scoped_lock lock(making_);
  const auto [entry, is_new] = made_.try_emplace(size);
  std::optional<Variant>& variant = entry->second;
  if (is_new && order_) {
    within_allowance(affine_, [&] {
      const Rearranged tiled = tile(*model_, *polyhedra_, *order_, kTileSizes.at(size));
      Mapping mapping = map_tiles(tiled.nest, affine_, tiled.parallel);
      if (mapping.spreads_any_loop()) variant = Variant{"tiled", std::move(mapping)};
    });
  }
  return variant ? &*variant : nullptr;
}

// They are not if an innermost loop is left at its full length, and strides through memory.
bool TiledVariant::is_promising() const {
  const Variant* const usual = with({});
  if (usual == nullptr) return false;
  bool strides = false;
  for (const Kernel* kernel : usual->mapping.kernels()) {
    ir::visit_statements(kernel->body, [&](const Stmt& loop) {
      if (loop.kind != Stmt::Kind::For || !ir::counters_in(loop.body).empty()) return;
      strides |= loop.value->op == Op::Constant && scatter_along(usual->mapping.nest, loop.body, loop.id) > 0;
    });
  }
  return !strides;
}

}  // namespace clocl::schedule
