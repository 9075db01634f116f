// Names for memory, as paths that start at a variable: `p->now[i]` is p, Load, Field now, Load, Shift i.
#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace clang {
class Decl;
class Expr;
class VarDecl;
}  // namespace clang

namespace clocl::frontends::c::host {

struct Step {
  enum class Kind {
    Field,
    Element,   // of an array
    Shift,     // pointer arithmetic
    Anywhere,  // somewhere else in the same object
    Recast,    // the same, and seen as another type
    Load,      // what the pointer or reference stored here points to
  };
  Kind kind = Kind::Load;
  std::string field;
  const clang::Expr* index = nullptr;  // of an Element or Shift; if null, the index is `constant`
  int64_t constant = 0;

  auto operator<=>(const Step&) const = default;
};

struct Place {
  enum class Root {
    Variable,   // `owner`'s own storage
    This,       // the cell that holds `this` in the function `owner`
    Result,     // the cell that holds what the function `owner` returns
    Temporary,  // memory that never stays on a device
    Heap,       // a new allocation
    Text,       // the characters of some std::string
    Unknown,
  };
  Root root = Root::Unknown;
  const clang::Decl* owner = nullptr;
  std::vector<Step> steps;
  bool displaced = false;  // something was subtracted from the address, so it may lie before its object

  static Place of(const clang::VarDecl* variable);
  const clang::VarDecl* variable() const;  // null for any other root
  int loads() const;
  // Keeps paths short and their number finite. A path that grows too long becomes Unknown.
  Place then(Step step) const;

  auto operator<=>(const Place&) const = default;
};

// The places that one expression may stand for.
using Places = std::set<Place>;

Places then(const Places& places, const Step& step);
inline Places then(const Places& places, Step::Kind kind) { return then(places, Step{kind}); }
inline Places places_at(Place::Root root, const clang::Decl* owner = nullptr) { return {Place{root, owner}}; }

// What the analysis tells pointers in memory apart by: a variable or other root, or else the name of a field in any
// record. A cell with neither could be any pointer in memory.
struct Cell {
  Place::Root root = Place::Root::Unknown;
  const clang::Decl* owner = nullptr;
  std::string field;

  static Cell at(const Place& place);
  bool is_any() const { return root == Place::Root::Unknown && field.empty(); }

  auto operator<=>(const Cell&) const = default;
};

}  // namespace clocl::frontends::c::host
