#include "offloader/analysis/dependence.h"

#include <fmt/format.h>
#include <isl/map.h>

namespace clocl::analysis {
namespace {

// From the counters up to and including the loop's own, to the elements.
isl::map elements_per_iteration(const Access& access, size_t depth) {
  const auto kept = static_cast<unsigned>(depth + 1);
  return isl::manage(
      isl_map_project_out(access.elements.copy(), isl_dim_in, kept, access.elements.domain_tuple_dim() - kept));
}

// The pairs of an iteration and a later one of the same run of the loop that reach the same element.
isl::map later_visits(const isl::map& earlier, const isl::map& later, size_t depth) {
  const int level = static_cast<int>(depth);
  const isl::map pairs = with_equal_counters(earlier.apply_range(later.reverse()), 0, depth);
  return isl::manage(isl_map_order_lt(pairs.copy(), isl_dim_in, level, isl_dim_out, level));
}

std::string distance_in_words(const isl::map& pairs, size_t depth) {
  const isl::set distances = pairs.deltas().project_out_all_params();
  const isl::val nearest = distances.dim_min_val(static_cast<int>(depth));
  if (!nearest.eq(distances.dim_max_val(static_cast<int>(depth)))) return "in a later iteration";
  return nearest.is_one() ? "in the next iteration" : fmt::format("{} iterations later", nearest.num_si());
}

std::string spelling(const Nest& nest, const Access& access) {
  return access.origin.text.empty() ? nest.arrays[access.array].name + "[...]" : access.origin.text;
}

ir::Obstacle word_dependence(const Nest& nest, const Access& first, const Access& second, const std::string& when) {
  const std::string& name = nest.arrays[first.array].name;
  const bool certain = first.affine && second.affine;
  const std::string line =
      second.origin.line == first.origin.line ? "" : fmt::format(" on line {}", second.origin.line);
  const char* action = !second.write ? "read" : first.write ? "written again" : "overwritten";
  ir::Obstacle obstacle{
      first.origin,
      fmt::format("`{}` {} on line {} {} {} as `{}`{} {}", spelling(nest, first), first.write ? "written" : "read",
                  first.origin.line, certain ? "is" : "may be", action, spelling(nest, second), line, when)};
  if (!certain) {
    obstacle.remedy =
        fmt::format("index `{}` by the loop's counter, or write to an array that the loop does not read", name);
  } else if (first.write && !second.write) {
    obstacle.remedy = "this is a recurrence; only another algorithm, or a parallel loop around or inside it, lifts it";
  } else if (first.write) {
    obstacle.remedy = fmt::format("if `{}` is scratch space, declare it inside the loop", name);
  } else {
    obstacle.remedy = fmt::format("write the new values of `{}` to a second array", name);
  }
  return obstacle;
}

}  // namespace

isl::set inputs_with_dependence(const std::vector<const Access*>& accesses, size_t depth) {
  isl::map all = isl::map::empty(elements_per_iteration(*accesses[0], depth).space());
  isl::map written = all;
  for (const Access* access : accesses) {
    const isl::map elements = elements_per_iteration(*access, depth);
    all = all.unite(elements).coalesce();
    if (access->write) written = written.unite(elements).coalesce();
  }
  return later_visits(written, all, depth).unite(later_visits(all, written, depth)).wrap().params().coalesce();
}

ir::Obstacle explain_dependence(const Nest& nest, const std::vector<const Access*>& accesses, size_t depth) {
  for (const auto& [first_writes, second_writes] : {std::pair{true, false}, {false, true}, {true, true}}) {
    for (const Access* first : accesses) {
      for (const Access* second : accesses) {
        if (first->write != first_writes || second->write != second_writes) continue;
        const isl::map pairs =
            later_visits(elements_per_iteration(*first, depth), elements_per_iteration(*second, depth), depth);
        if (!pairs.is_empty()) return word_dependence(nest, *first, *second, distance_in_words(pairs, depth));
      }
    }
  }
  throw std::logic_error("asked to explain a dependence that does not exist");
}

}  // namespace clocl::analysis
