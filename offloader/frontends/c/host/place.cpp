#include "offloader/frontends/c/host/place.h"

#include <clang/AST/Decl.h>

#include <algorithm>

namespace clocl::frontends::c::host {
namespace {

constexpr size_t kLongestPath = 24;

bool is_vague(Step::Kind kind) { return kind == Step::Kind::Anywhere || kind == Step::Kind::Recast; }
bool is_indexed(Step::Kind kind) { return kind == Step::Kind::Element || kind == Step::Kind::Shift; }

}  // namespace

Place Place::of(const clang::VarDecl* variable) { return {Root::Variable, variable}; }

const clang::VarDecl* Place::variable() const {
  return root == Root::Variable ? llvm::cast<clang::VarDecl>(owner) : nullptr;
}

int Place::loads() const { return std::ranges::count(steps, Step::Kind::Load, &Step::kind); }

Place Place::then(Step step) const {
  using Kind = Step::Kind;
  if (root == Root::Unknown || steps.size() >= kLongestPath) return {.displaced = displaced};
  Place next = *this;
  Step* last = steps.empty() ? nullptr : &next.steps.back();
  if (step.kind == Kind::Load) next.displaced = false;
  if (step.kind == Kind::Shift) {
    if (step.index == nullptr && step.constant == 0) return next;
    if (last != nullptr && last->kind == Kind::Element && last->index == nullptr && last->constant == 0) {
      *last = {Kind::Element, {}, step.index, step.constant};
      return next;
    }
    if (last == nullptr || last->kind != Kind::Load) step = {Kind::Anywhere};
  }
  if (step.kind != Kind::Load && step.kind != Kind::Field) {
    if (last == nullptr && root != Root::Variable) return next;
    if (last != nullptr && (is_vague(last->kind) || (is_indexed(last->kind) && is_vague(step.kind)))) {
      if (last->kind != Kind::Recast) *last = {step.kind == Kind::Recast ? Kind::Recast : Kind::Anywhere};
      return next;
    }
  }
  next.steps.push_back(std::move(step));
  return next;
}

Places then(const Places& places, const Step& step) {
  Places result;
  for (const Place& place : places) result.insert(place.then(step));
  return result;
}

Cell Cell::at(const Place& place) {
  for (auto step = place.steps.rbegin(); step != place.steps.rend(); ++step) {
    if (step->kind == Step::Kind::Field) return {.field = step->field};
    if (step->kind == Step::Kind::Load || step->kind == Step::Kind::Recast) return {};
  }
  return {place.root, place.owner};
}

}  // namespace clocl::frontends::c::host
