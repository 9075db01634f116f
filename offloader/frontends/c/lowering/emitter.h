// The nest under construction: where statements go, and what is known about the values in them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "offloader/ir/walk.h"

namespace clocl::frontends::c::lowering {

using ir::Body;
using ir::Expr;
using ir::Op;
using ir::Type;

// Thrown for a loop that has no faithful form in the IR.
struct Refusal {
  ir::Obstacle obstacle;
  // ForeignCall: of a function that the program does not define, or a message for one. Limit: of size or nesting.
  enum class Cause { Other, ForeignCall, Limit } cause = Cause::Other;
};

// Counts events during the lowering of one nest. 0 is before the nest.
using Moment = int;

// An integer or Bool formula of `invariants` alone, which the host can evaluate before the nest.
bool is_formula_of(const Expr& expr, const ir::VariableSet& invariants);
// Whether the expression has at most that many parts. Takes time in proportion to `parts`.
bool is_within_size(const Expr& expr, int parts);

// The variables and arrays that some code reads and writes.
struct Effects {
  ir::VariableSet read, assigned;
  ir::ArraySet loaded, stored;

  void add(const Expr& expr);
  void add(const ir::Stmt& stmt);
  void add(const Body& body);
  // Whether this code writes anything that `other` reads or writes.
  bool disturbs(const Effects& other) const;
};

class Emitter {
 public:
  ir::Nest nest;
  ir::Origin origin;           // of the statement that is being lowered
  ir::VariableSet invariants;  // inputs that the nest never assigns

  [[noreturn]] void refuse(std::string reason, std::string remedy = "") const;

  void emit(ir::Stmt stmt) { body_.push_back(std::move(stmt)); }
  void emit(Body body) { ir::append(body_, std::move(body)); }
  void assign(const Expr& variable, Expr value) { emit(ir::assign(variable->id, std::move(value), origin)); }
  // Wraps `body` in a block only if something in it exits to `label`.
  void emit_block(ir::LabelId label, Body body);
  ir::LabelId new_label() { return labels_++; }

  // Gives what `lower` emits, in place of emitting it.
  Body capture(const std::function<void()>& lower);
  // The same, for code that may be skipped or left early, and for code that may also run again.
  Body capture_branch(const std::function<void()>& lower) { return capture_region(false, lower); }
  Body capture_loop(const std::function<void()>& lower) { return capture_region(true, lower); }

  Moment now() { return ++clock_; }
  // Whether code emitted at `moment` has certainly run when control gets here.
  bool dominates(Moment moment) const;
  // Whether a loop that is still open began between the two moments.
  bool loop_began_between(Moment first, Moment last) const;

  // `birth` is when the object that holds the variable came to be.
  Expr new_variable(std::string name, Type type, Moment birth);
  Expr temporary(std::string name, Type type) { return new_variable(std::move(name), type, now()); }
  // An expression that keeps the present value of `value`, and is cheap to repeat.
  Expr pin(const Expr& value, std::string name);
  // If `body` only gives short values to variables born after `since`, those values. Otherwise nothing.
  std::optional<ir::Substitution> as_substitution(const Body& body, Moment since) const;

  bool is_invariant(const Expr& expr) const { return is_formula_of(expr, invariants); }
  void require(const Expr& condition, std::string reason);

 private:
  struct Region {
    Moment begin;
    bool repeats;
  };
  Body capture_region(bool repeats, const std::function<void()>& lower);

  Body body_;
  std::vector<Region> open_;
  std::vector<std::pair<Moment, Moment>> closed_;  // disjoint and in order
  std::vector<Moment> births_;
  Moment clock_ = 0;
  ir::LabelId labels_ = 0;
};

// Adds the requirement unless it is certain or already there.
void add_requirement(ir::Nest& nest, const Expr& condition, std::string reason);

}  // namespace clocl::frontends::c::lowering
