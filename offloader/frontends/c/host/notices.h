// The calls that bring a footprint home, as source text.
#pragma once

#include <compare>
#include <set>
#include <string>
#include <vector>

#include "offloader/frontends/c/host/footprint.h"
#include "offloader/frontends/c/host/roles.h"

namespace clocl::frontends::c::host {

struct Notice {
  std::string object;               // a pointer into it
  std::string bytes;                // an lvalue, if only that is touched
  std::vector<std::string> guards;  // addresses that the two above read, and that may not be readable
  int depth = 0;                    // if not 0, what is touched lies this many pointers away from there
  bool writes = false;

  auto operator<=>(const Notice&) const = default;
};

class Notices {
 public:
  void add(const Notice& notice);
  void add_everything(bool writes);
  void add_clock() { clock_ = true; }
  void add(const Notices& others);
  // Drops what `earlier` makes needless.
  void remove(const Notices& earlier);

  // What still holds once variables have changed.
  Notices without_names() const;
  Notices without_indices() const;
  // At least as much, in words that are valid anywhere.
  Notices widened() const;

  bool empty() const { return calls().empty(); }
  // Expressions of type void.
  std::vector<std::string> calls() const;
  bool operator==(const Notices&) const = default;

 private:
  bool covers(const Notice& notice) const;

  std::set<Notice> notices_;
  bool reads_everything_ = false;
  bool writes_everything_ = false;
  bool clock_ = false;
};

// `scope` lists the parameters and local variables that are declared where the notices are to stand, outermost first.
Notices notices_for(const Subject& subject, const Roles& roles, const Region& region, const Footprint& footprint,
                    const std::vector<const clang::VarDecl*>& scope);

// How a variable outside any function is named from anywhere after it; empty if it cannot be.
std::string global_name(const clang::VarDecl& variable);
std::string address_of(const std::string& lvalue, clang::QualType type);

}  // namespace clocl::frontends::c::host
