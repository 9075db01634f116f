// A points-to analysis of one region, blind to the order of statements and to calling contexts. Its values are places
// as they are named at the region's start: what a pointer may hold is what it held then, and whatever the region stores
// in it.
#include "offloader/frontends/c/host/footprint.h"

#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>

#include <algorithm>

namespace clocl::frontends::c::host {
namespace {

constexpr int kMostLoads = 5;
constexpr size_t kMostPlaces = 48;

bool names(const clang::Stmt* node, const clang::VarDecl* variable) {
  const auto* name = llvm::dyn_cast_or_null<clang::DeclRefExpr>(node);
  return name != nullptr && name->getDecl() == variable;
}

bool may_read_first(const clang::Stmt* node, const clang::VarDecl* variable);

bool overwrites(const clang::Stmt* node, const clang::VarDecl* variable) {
  const auto* binary = llvm::dyn_cast_or_null<clang::BinaryOperator>(node);
  if (binary == nullptr) return false;
  if (binary->isCommaOp()) {
    return overwrites(binary->getLHS(), variable) ||
           (!may_read_first(binary->getLHS(), variable) && overwrites(binary->getRHS(), variable));
  }
  return binary->getOpcode() == clang::BO_Assign && names(binary->getLHS(), variable) &&
         !may_read_first(binary->getRHS(), variable);
}

bool has_label(const clang::Stmt* node) {
  if (node == nullptr || llvm::isa<clang::Expr>(node)) return false;
  return llvm::isa<clang::LabelStmt, clang::SwitchCase>(node) || std::ranges::any_of(node->children(), has_label);
}

// Whether the value that `variable` has before `node` may be read in it.
bool may_read_first(const clang::Stmt* node, const clang::VarDecl* variable) {
  if (node == nullptr || overwrites(node, variable)) return false;
  if (names(node, variable)) return true;
  const auto* loop = llvm::dyn_cast<clang::ForStmt>(node);
  for (const clang::Stmt* child : node->children()) {
    const bool dominates = llvm::isa<clang::CompoundStmt>(node) || (loop != nullptr && child == loop->getInit());
    if (dominates && overwrites(child, variable) && !has_label(node)) return false;
    if (may_read_first(child, variable)) return true;
  }
  return false;
}

class PointsTo {
 public:
  PointsTo(const CallGraph& graph, const Functions& instrumented, const Region& region)
      : graph_(graph), instrumented_(instrumented), region_(region) {
    gather(region.facts, true);
    while (!pending_.empty()) {
      const auto [function, counted] = pending_.back();
      pending_.pop_back();
      callees_.insert(function->declaration);
      gather(function->body, counted && !instrumented_.contains(function));
      gather(function->around, counted);
    }
    find_overwritten_pointers();
  }

  Footprint solve() && {
    result_.moves_pointers = !stores_.empty();
    if (!accesses_.empty()) propagate();
    for (const Access* access : accesses_) {
      for (Place place : resolve(access->place)) {
        if (place.root == Place::Root::Heap && region_.midway) place = {};
        if (!is_new(place)) result_.accesses.insert({place, access->writes});
      }
    }
    return std::move(result_);
  }

 private:
  void gather(const Facts& facts, bool counted) {
    stores_.insert(stores_.end(), facts.stores.begin(), facts.stores.end());
    if (facts.stores_bytes && graph_.views_pointers_as_bytes()) stores_.push_back({{Place{}}, {Place{}}});
    result_.changed.insert(facts.assigned.begin(), facts.assigned.end());
    result_.changed.insert(facts.declared.begin(), facts.declared.end());
    if (counted) {
      for (const Access& access : facts.accesses) {
        if (!access.of_pointer) accesses_.push_back(&access);
      }
      result_.reads_clock |= facts.reads_clock;
      result_.exits |= facts.exits;
    }
    for (const Call& call : facts.calls) follow(call, counted && call.counted);
  }

  void follow(const Call& call, bool counted) {
    if (graph_.may_reach_foreign(call)) {
      stores_.push_back({{Place{}}, {Place{}}});
      if (counted) result_.accesses.insert({Place{}, true});
      result_.reads_clock |= counted;
    }
    for (const Function* target : graph_.targets(call)) {
      for (Store& store : bindings(call, *target)) stores_.push_back(std::move(store));
      if (visited_.emplace(target, counted).second) pending_.emplace_back(target, counted);
    }
  }

  // C declares its pointers at the top of a function, and they hold rubbish until a loop sets them.
  void find_overwritten_pointers() {
    for (const clang::VarDecl* variable : region_.facts.assigned) {
      const auto reads = [&](const clang::Stmt* statement) { return may_read_first(statement, variable); };
      if (variable->hasLocalStorage() && variable->getType()->isPointerType() && !graph_.escapes(variable) &&
          !region_.statements.empty() && std::ranges::none_of(region_.statements, reads)) {
        overwritten_.insert(variable);
      }
    }
  }

  // Whether the root, or its value, comes into being within the region.
  bool is_new(Place::Root root, const clang::Decl* owner) const {
    if (root == Place::Root::This) return owner != region_.function;
    if (root != Place::Root::Variable) return root != Place::Root::Unknown && root != Place::Root::Text;
    const auto* variable = llvm::cast<clang::VarDecl>(owner);
    if (!variable->hasLocalStorage()) return false;
    if (region_.facts.declared.contains(variable) || overwritten_.contains(variable)) return true;
    const auto* home = llvm::dyn_cast_or_null<clang::FunctionDecl>(variable->getParentFunctionOrMethod());
    return home != region_.function && callees_.contains(home) && !region_.facts.mentioned.contains(variable);
  }
  bool is_new(const Place& place) const { return is_new(place.root, place.owner); }

  void propagate() {
    for (bool grew = true; grew;) {
      grew = false;
      for (const Store& store : stores_) {
        const Places value = resolve(store.value);
        if (value.empty()) continue;
        for (const Place& target : resolve(store.target)) {
          grew |= widen(target.root == Place::Root::Unknown ? stored_anywhere_ : stored_[Cell::at(target)], value);
        }
      }
    }
  }

  static bool widen(Places& places, const Places& more) {
    if (places.contains(Place{})) return false;
    const size_t before = places.size();
    places.insert(more.begin(), more.end());
    if (places.size() == before) return false;
    if (places.contains(Place{}) || places.size() > kMostPlaces) places = {Place{}};
    return true;
  }

  Places resolve(const Places& places) const {
    Places result;
    for (const Place& place : places) widen(result, resolve(place));
    return result;
  }

  Places resolve(const Place& place) const {
    Places current = places_at(place.root, place.owner);
    for (const Step& step : place.steps) {
      Places next;
      for (const Place& each : current)
        widen(next, step.kind == Step::Kind::Load ? load(each) : Places{each.then(step)});
      current = std::move(next);
    }
    return current;
  }

  Places load(const Place& place) const {
    if (place.root == Place::Root::Unknown || place.loads() >= kMostLoads) return {Place{}};
    const Cell cell = Cell::at(place);
    Places values;
    const auto take = [&](const Cell& other) {
      if (const auto found = stored_.find(other); found != stored_.end()) widen(values, found->second);
    };
    take(cell);
    if (graph_.is_exposed(cell)) {
      widen(values, stored_anywhere_);
      take(Cell{});
    }
    if (cell.is_any()) {
      for (const auto& [other, value] : stored_) {
        const bool is_apart = !is_new(place) && is_new(other.root, other.owner);
        if (graph_.is_exposed(other) && !is_apart) widen(values, value);
      }
    }
    if (is_new(place)) return values;
    if (region_.midway && !values.empty()) return {Place{}};  // it may have been read before it changed
    widen(values, {place.then({Step::Kind::Load})});
    return values;
  }

  const CallGraph& graph_;
  const Functions& instrumented_;
  const Region& region_;
  std::set<std::pair<const Function*, bool>> visited_;
  std::vector<std::pair<const Function*, bool>> pending_;
  std::set<const clang::FunctionDecl*> callees_;
  Variables overwritten_;
  std::vector<const Access*> accesses_;
  std::vector<Store> stores_;
  std::map<Cell, Places> stored_;
  Places stored_anywhere_;
  Footprint result_;
};

}  // namespace

Footprint footprint_of(const CallGraph& graph, const Functions& instrumented, const Region& region) {
  return PointsTo(graph, instrumented, region).solve();
}

}  // namespace clocl::frontends::c::host
