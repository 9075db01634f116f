// Each of these removes one kind of obstacle from a loop, or gives nothing if it finds none that it can remove.
#pragma once

#include "offloader/restructure/site.h"

namespace clocl::restructure {

// What takes a loop's place. One loop in it keeps the counter, and other techniques may work on that one next.
struct Rewrite {
  Body body;
  std::string note;
};

// `if (a[i] == key) break;` A first loop finds the earliest iteration that leaves, and a second does those up to it.
std::optional<Rewrite> search_ahead(const Site& site);

// `a[i] = a[i + 1];` Elements that are read before a later iteration overwrites them are read from a copy.
std::optional<Rewrite> read_from_snapshot(const Site& site);

// `b[i] = a[i] - previous; previous = a[i];` Each iteration computes again what the ones before it would hand on.
std::optional<Rewrite> recompute_wrap_around(const Site& site);

// `if (keep(i)) b[count++] = a[i];` An integer that only grows by amounts known in advance becomes a prefix sum.
std::optional<Rewrite> sum_prefixes(const Site& site);

// `a[i] /= a[k];` Where every dependence touches or crosses one iteration, the loop is cut there.
std::optional<Rewrite> split_at_pivot(const Site& site);

}  // namespace clocl::restructure
