#include <algorithm>

#include "offloader/launch/placement.h"

namespace clocl::launch {
namespace {

constexpr size_t kMostSlotsOrCells = 1 << 20;

void require_index(int64_t index, size_t count, const char* what) {
  if (static_cast<size_t>(index) >= count) throw FormatError(what + (" " + std::to_string(index)) + " does not exist");
}

class RoutineValidator {
 public:
  explicit RoutineValidator(const Routine& routine)
      : routine_(routine), slots_(std::max<size_t>(routine.slot_count, routine.inputs.size())) {}

  void check_all() const {
    const auto cells = static_cast<size_t>(routine_.state_cells);
    if (slots_ > kMostSlotsOrCells || cells > kMostSlotsOrCells) throw FormatError("too many slots or state cells");
    if (routine_.fault_cell != -1) require_index(routine_.fault_cell, cells, "state cell");
    for (const Guard& guard : routine_.guards) check(guard.condition);
    if (routine_.work) check(*routine_.work);
    for (const Formula& size : routine_.scratch) check(size);
    for (const ArrayUse& array : routine_.arrays) check(array);
    for (const Step& step : routine_.steps) check(step);
  }

 private:
  void check(const Formula& formula) const {
    if (formula.op == Formula::Op::Slot) require_index(formula.value, slots_, "slot");
    for (const Formula& operand : formula.operands) check(operand);
  }

  void check(const Span& span) const {
    check(span.first);
    check(span.last);
  }

  void check(const ArrayUse& array) const {
    if (array.touched) check(*array.touched);
    if (array.written) check(*array.written);
    check(array.overwritten);
    if (array.rows.size() != array.row_stride_slots.size()) {
      throw FormatError("`" + array.name + "` needs one stride slot for each level of rows");
    }
    for (const int step : array.row_steps) {
      if (step < 1) throw FormatError("`" + array.name + "` has a row step below 1");
    }
    for (const Span& span : array.rows) check(span);
    for (const int slot : array.row_stride_slots) require_index(slot, slots_, "slot");
    for (const int slot : {array.first_slot, array.last_slot}) {
      if (slot != -1) require_index(slot, slots_, "slot");
    }
  }

  void check(const Argument& argument) const {
    switch (argument.kind) {
      case Argument::Kind::Array:
        return require_index(argument.index, routine_.arrays.size(), "array");
      case Argument::Kind::Input:
        return require_index(argument.index, routine_.inputs.size(), "input");
      case Argument::Kind::Integer:
        return check(argument.formula);
      case Argument::Kind::State:
        return require_index(0, routine_.state_cells, "state cell");
      case Argument::Kind::Scratch:
        return require_index(argument.index, routine_.scratch.size(), "scratch buffer");
    }
  }

  void check(const Step& step) const {
    if (step.kind == Step::Kind::Loop) require_index(step.slot, slots_, "slot");
    if (step.kind == Step::Kind::Clear) require_index(step.slot, routine_.scratch.size(), "scratch buffer");
    if (step.kind == Step::Kind::Launch &&
        (step.groups.empty() || step.groups.size() > 3 || step.groups.size() != step.group_size.size() ||
         std::ranges::count(step.group_size, 0) != 0)) {
      throw FormatError("kernel " + step.kernel + " needs a group count and size in each of one to three dimensions");
    }
    for (const Argument& argument : step.arguments) check(argument);
    for (const Formula& count : step.groups) check(count);
    check(step.first);
    check(step.limit);
    for (const Step& inner : step.body) check(inner);
  }

  const Routine& routine_;
  size_t slots_;
};

}  // namespace

void validate(const Routine& routine) { RoutineValidator(routine).check_all(); }

}  // namespace clocl::launch
