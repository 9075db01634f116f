#include "offloader/rewrite/sharing.h"

#include <algorithm>

#include "offloader/frontends/fortran/intrinsics.h"

namespace clocl::rewrite {
namespace {

using Nodes = std::vector<const Node*>;

bool lies_in(const Node& part, const Node& whole) {
  return &part == &whole || (part.parent != nullptr && lies_in(*part.parent, whole));
}

bool is_first_child(const Node& node) { return &node == node.parent->children.data(); }

// `a(i)%x` for its `a`.
const Node& reference_around(const Node& name) {
  const std::string& outer = name.parent->name;
  const bool selects =
      outer == "SgPntrArrRefExp" || outer == "SgDotExp" || outer == "SgArrowExp" || outer == "SgPointerDerefExp";
  return selects && is_first_child(name) ? reference_around(*name.parent) : name;
}

bool is_target(const Node& reference) {
  const std::string& outer = reference.parent->name;
  return is_first_child(reference) &&
         (outer.ends_with("AssignOp") || outer == "SgPlusPlusOp" || outer == "SgMinusMinusOp");
}

bool is_overwritten(const Node& reference) { return is_target(reference) && reference.parent->name == "SgAssignOp"; }

// Empty unless the node is an argument.
std::string callee_of(const Node& argument) {
  const Node* list = argument.parent->name == "SgActualArgumentExpression" ? argument.parent->parent : argument.parent;
  if (list->name != "SgExprListExp" || list->parent->name != "SgFunctionCallExp") return "";
  const Node& callee = list->parent->children[0];
  return callee.has("name") ? callee.attribute("name") : "?";
}

// The block of an IF or a SELECT within the loop that it stands in, or else the loop.
const Node& branch_of(const Node& node, const Node& loop) {
  if (&node == &loop) return loop;
  const bool chooses = node.parent->name == "SgIfStmt" || node.parent->name == "SgSwitchStatement";
  return chooses && !is_first_child(node) ? node : branch_of(*node.parent, loop);
}

class Sharing {
 public:
  Sharing(const Node& loop, const Document& document)
      : loop_(loop),
        routine_(*enclosing(loop, is_routine)),
        document_(document),
        directive_(directives_on(loop, document).at(0)) {
    find_region();
    find_varying();
  }

  std::string handed_on() const {
    for (const std::string& name : names_in(body_of(loop_))) {
      if (starts_as_own(name) && is_handed_on(name)) return name;
    }
    return "";
  }

  std::string shared_scalar_set() const {
    const Nodes jumps = find_all(
        loop_, [](const Node& node) { return node.name == "SgContinueStmt" || node.name == "SgGotoStatement"; });
    for (const std::string& name : names_in(body_of(loop_))) {
      Nodes targets = mentions(body_of(loop_), name);
      std::erase_if(targets, [](const Node* node) { return !is_target(*node); });
      const auto is_guarded = [&](const Node* target) {
        const bool counts = document_.form().fortran && is_loop(*target->parent->parent);  // which makes it private
        const bool may_be_passed = !jumps.empty() && jumps[0]->begin < target->begin;
        return !counts && (may_be_passed || &branch_of(*target, loop_) != &loop_);
      };
      if (!targets.empty() && std::ranges::all_of(targets, is_guarded) && !is_private(name)) return name;
    }
    return "";
  }

 private:
  void find_region() {
    if (directive_.has("parallel") || directive_.has("taskloop") || !directive_.shares_work()) {
      region_ = directive_;
      return;
    }
    for (const Node* line : find_all(routine_, Directive::is_one)) {
      const Directive other(*line, document_);
      const bool opens = other.is_openmp() && other.has("parallel") && !other.has("end") && !other.is_on_loop();
      if (opens && line->begin < loop_.begin && (!region_ || line->begin > region_->node().begin)) region_ = other;
    }
  }

  // The counter, and the scalars that are computed from it.
  void find_varying() {
    varying_ = {loop_.attribute("counter")};
    const auto sets = [](const Node& node) { return node.name == "SgAssignOp" || node.name == "SgInitializedName"; };
    for (const Node* node : find_all(body_of(loop_), sets)) {
      if (!node->children.empty() && varies(node->children.back()))
        varying_.insert((node->name == "SgAssignOp" ? node->children[0] : *node).attribute("name"));
    }
    varying_.erase("");
  }

  bool varies(const Node& node) const {
    return std::ranges::any_of(names_in(node), [&](const std::string& name) { return varying_.contains(name); });
  }

  // Fortran's expressions and statements also have the names of their children as hidden ones.
  Nodes mentions(const Node& root, const std::string& name) const {
    return find_all(root, [&](const Node& node) {
      return (node.name == "SgVarRefExp" && node.attribute("name") == name) ||
             (node.children.empty() && node.hidden_names.contains(name));
    });
  }

  size_t start_of_region() const { return region_ ? region_->node().begin : routine_.begin; }

  // The declarations that each thread runs through. Fortran's say nothing of SAVE or COMMON here.
  Nodes declarations(const std::string& name) const {
    return find_all(routine_, [&](const Node& node) {
      return node.name == "SgInitializedName" && node.attribute("name") == name && !node.has("static") &&
             node.begin > start_of_region() && node.begin < loop_.end;
    });
  }

  bool is_parameter(const std::string& name) const {
    const Node& body = routine_.children[0].children[0];
    const std::string_view head = document_.text_of(routine_).substr(0, body.begin - routine_.begin);
    return has_word(document_.form().fortran ? lower_case(head) : std::string(head), name);
  }

  bool is_private(const std::string& name) const {
    if (directive_.listed_in("shared").contains(name)) return false;
    if (directive_.listed_anywhere().contains(name)) return true;
    if (!region_) return !declarations(name).empty() && !is_parameter(name);
    if (region_->listed_in("shared").contains(name)) return false;
    const std::set<std::string> otherwise = region_->listed_in("default");
    return region_->listed_anywhere().contains(name) || otherwise.contains("private") ||
           otherwise.contains("firstprivate") || !declarations(name).empty();
  }

  // Whether each thread may come to the loop with a value of its own in it.
  bool starts_as_own(const std::string& name) const {
    if (directive_.listed_in("firstprivate").contains(name)) return true;
    if (directive_.listed_anywhere().contains(name)) return false;
    const Nodes declared = declarations(name);
    if (std::ranges::any_of(declared, [&](const Node* node) { return lies_in(*node, loop_); })) return false;
    if (region_ ? !is_private(name) : is_parameter(name)) return !region_;
    if (region_ &&
        (region_->listed_in("firstprivate").contains(name) || region_->listed_in("default").contains("firstprivate"))) {
      return true;
    }
    const auto prepares = [&](const Node* node) {
      return node->begin > start_of_region() && node->begin < loop_.begin && !is_in_other_loop(*node) &&
             may_change(*node);
    };
    return std::ranges::any_of(declared, [](const Node* node) { return !node->children.empty(); }) ||
           std::ranges::any_of(mentions(routine_, name), prepares);
  }

  // What an earlier OpenMP loop leaves in a private variable is no starting value.
  bool is_in_other_loop(const Node& node) const {
    const Node* outer = enclosing(node, is_loop);
    return outer != nullptr && (!directives_on(*outer, document_).empty() || is_in_other_loop(*outer));
  }

  bool may_change(const Node& mention) const {
    const Node& reference = reference_around(mention);
    if (is_target(reference) || mention.has("effects") || mention.name == "SgStatement") return true;
    if (!document_.form().fortran)
      return reference.parent->name == "SgAddressOfOp" || (mention.has("pointer") && !callee_of(mention).empty());
    const std::string callee = callee_of(reference);
    return !callee.empty() && !frontends::fortran::is_pure_intrinsic(callee) && !frontends::fortran::is_inquiry(callee);
  }

  // Either `s` of the statements `s = s + x` and `s = max(s, x)`, or that of `s += x` and `s++`.
  bool accumulates(const Node& reference) const {
    if (is_target(reference)) {
      const std::string& change = reference.parent->name;
      const bool adds = change == "SgPlusAssignOp" || change == "SgMinusAssignOp" || !change.ends_with("AssignOp");
      return adds && reference.parent->parent->name == "SgExprStatement" && reference.parent->parent->has("line");
    }
    const Node* whole = &reference;
    while (whole->parent->name == "SgAddOp" || (whole->parent->name == "SgSubtractOp" && is_first_child(*whole)))
      whole = whole->parent;
    const std::string callee = callee_of(reference);
    if (callee == "max" || callee == "min" || callee == "fmax" || callee == "fmin") whole = reference.parent->parent;
    return whole->parent->name == "SgAssignOp" &&
           trimmed(document_.text_of(whole->parent->children[0])) == trimmed(document_.text_of(reference));
  }

  bool is_handed_on(const std::string& name) const {
    Nodes all = mentions(body_of(loop_), name);
    // Each iteration has its own `a(i)`.
    std::erase_if(all, [&](const Node* node) {
      const Node& reference = reference_around(*node);
      if (node->name != "SgVarRefExp") return !node->has("effects") && node->name != "SgStatement" && varies(*node);
      return &reference != node && names_in(reference).size() > 1 && varies(reference);
    });
    if (std::ranges::none_of(all, [&](const Node* node) { return may_change(*node); })) return false;
    return std::ranges::any_of(all, [&](const Node* node) {
      const Node& reference = reference_around(*node);
      const auto sets_it_first = [&](const Node* other) {
        const Node& target = reference_around(*other);
        if (!is_overwritten(target) || target.parent->end > node->begin) return false;
        const auto is_read = [&](const Node* read) { return lies_in(*read, target.parent->children[1]); };
        return lies_in(*node, branch_of(target, loop_)) && std::ranges::none_of(all, is_read);
      };
      return !is_overwritten(reference) && !accumulates(reference) && std::ranges::none_of(all, sets_it_first);
    });
  }

  const Node& loop_;
  const Node& routine_;
  const Document& document_;
  Directive directive_;
  std::optional<Directive> region_;  // that starts the threads; none if a caller does
  std::set<std::string> varying_;
};

}  // namespace

std::string handed_on_in(const Node& loop, const Document& document) { return Sharing(loop, document).handed_on(); }

std::string shared_scalar_set_in(const Node& loop, const Document& document) {
  return Sharing(loop, document).shared_scalar_set();
}

}  // namespace clocl::rewrite
