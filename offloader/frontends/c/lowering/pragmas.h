// What `#pragma clocl skip` and the OpenMP pragmas that the host obeys mean for a loop.
#pragma once

#include <clang/AST/Stmt.h>

#include <set>

#include "offloader/frontends/c/parsed_program.h"

namespace clocl::frontends::c::lowering {

struct Pragmas {
  bool skip = false;
  bool starts_threads = false;
  // A directive under which the statement does not mean what it means sequentially, or empty.
  std::string irregular;
  // The variables of which it gives each thread a copy that is thrown away.
  std::set<std::string> privates;
};

Pragmas pragmas_before(const clang::Stmt& stmt, const UnitFacts& facts);

}  // namespace clocl::frontends::c::lowering
