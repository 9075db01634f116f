#include "offloader/codegen/kernel.h"

#include <fmt/format.h>

#include "offloader/analysis/liveness.h"
#include "offloader/codegen/accumulators.h"
#include "offloader/codegen/arithmetic.h"
#include "offloader/codegen/printer.h"
#include "offloader/codegen/speculation.h"
#include "offloader/codegen/subtotals.h"
#include "offloader/codegen/team.h"
#include "offloader/codegen/traversal.h"

namespace clocl::codegen {
namespace {

using analysis::Sharing;
using launch::Argument;

constexpr int64_t kMostBytesOfCopies = int64_t{4} << 30;
constexpr size_t kMostUnrolledStatements = 3;
constexpr int kTripsInFlight = 16;
constexpr int64_t kMostClaimants = (int64_t{1} << 31) - 2;  // what a 32-bit claim can tell apart

// Takes out the branches that only served to put several statements in the place of one.
Body without_certain_branches(Body body) {
  Body result;
  for (Stmt& stmt : body) {
    stmt.body = without_certain_branches(std::move(stmt.body));
    stmt.otherwise = without_certain_branches(std::move(stmt.otherwise));
    if (stmt.kind == Stmt::Kind::If && ir::constant_of(stmt.value) == 1) {
      ir::append(result, std::move(stmt.body));
    } else {
      result.push_back(std::move(stmt));
    }
  }
  return result;
}

class KernelWriter : Dialect {
 public:
  KernelWriter(const schedule::Kernel& kernel, const KernelSettings& settings, Resources& resources)
      : kernel_(kernel),
        settings_(settings),
        resources_(resources),
        nest_(resources.nest()),
        space_(kernel, settings.shape, resources),
        names_(nest_),
        accumulators_(kernel, resources, settings.target.fp64),
        checked_(possible_fault(nest_, kernel).has_value()),
        faulted_(ir::add_variable(nest_, {"faulted", Type::Bool})) {}

  GeneratedKernel write() {
    for (const auto& [id, first] : accumulators_.fields()) space_.accumulators.insert(id);
    const Traversal traversal = traverse(space_, iteration(), group_limit());
    most_groups_ = traversal.most_groups;
    launch_ = {
        .kernel = settings_.name, .groups = {resources_.formula(traversal.groups)}, .group_size = {group_size()}};
    Body body = traversal.body;
    subtotals_ = keep_subtotals(space_, body);
    if (settings_.speculative) body = {ir::branch(ir::unary(Op::Not, ir::value_of(nest_, faulted_)), std::move(body))};

    pass_arrays(body);
    pass_variables(body, traversal);
    const std::string code = print_body(nest_, body, declared_, names_, *this);
    hand_on_results();
    if (uses_state_) add_parameter("global ulong* state", {.kind = Argument::Kind::State});
    result_.source += fmt::format(
        "\n// Line {}\nkernel __attribute__((reqd_work_group_size({}, 1, 1)))\nvoid {}(\n    {}) {{\n{}{}{}}}\n",
        kernel_.origin.line, group_size(), settings_.name, fmt::join(parameters_, ",\n    "), prologue_, code,
        epilogue_);
    result_.steps.push_back(launch_);
    if (!kernel_.reductions.empty()) add_finishing_kernel(traversal);
    return std::move(result_);
  }

 private:
  size_t group_size() const { return static_cast<size_t>(settings_.shape.group_size()); }

  std::optional<Sharing> sharing_of(ArrayId array) const {
    const auto found = kernel_.arrays.find(array);
    return found == kernel_.arrays.end() ? std::nullopt : std::optional(found->second);
  }

  Body iteration() {
    Body body = without_certain_branches(accumulators_.redirect(kernel_.body, faulted_));
    for (const auto& [array, sharing] : kernel_.arrays) {
      if (sharing == Sharing::Atomic) keep_only_increments(nest_, array, body);
    }
    if (settings_.shape.lanes > 1) body = share_among_team(space_, body, settings_.target.fp64);
    if (settings_.fuse) fuse_multiply_add(body);
    flatten_indices(nest_, body);
    for (const auto& [array, sharing] : kernel_.arrays) {
      if (sharing == Sharing::CheckedPrivate) track_writes(array, body);
      if (sharing == Sharing::Claimed && claimant_ < 0) number_iterations(body);
      if (sharing == Sharing::CopiedButLast) find_last_iteration(array, body);
    }
    return body;
  }

  void track_writes(ArrayId array, Body& body) {
    // The value is computed first, so that a[i] = a[i] + 1 does not count as written when it is read.
    ir::edit_statements(body, [&](Stmt& stmt) {
      if (stmt.kind != Stmt::Kind::Store || stmt.id != array || !ir::reads_memory(stmt.value)) return;
      const VariableId value = ir::add_variable(nest_, {"value", stmt.value->type});
      stmt = ir::branch(ir::boolean(true),
                        {ir::assign(value, stmt.value), ir::store(array, stmt.indices, ir::value_of(nest_, value))});
    });
    body = without_certain_branches(std::move(body));
    const int64_t words = (nest_.arrays[array].size + 31) / 32;
    const ArrayId flags = flags_[array] = ir::add_array(nest_, {.name = nest_.arrays[array].name + "_written",
                                                                .element = Type::U32,
                                                                .storage = ir::Array::Storage::Local,
                                                                .size = words});
    for (int64_t word = 0; word < words; ++word)
      body.insert(body.begin(), ir::store(flags, {ir::integer(word)}, ir::integer(0, Type::U32)));
  }

  // Only the outermost loop of a nest claims elements, so its bounds can be guarded.
  void number_iterations(Body& body) {
    const auto [number, count] = iteration_number(kernel_);
    claimant_ = ir::add_variable(nest_, {"iteration", Type::U32});
    body.insert(body.begin(), ir::assign(claimant_, ir::cast(Type::U32, number)));
    declare(claimant_, "0");
    resources_.add_guard(ir::binary(Op::Le, count, ir::integer(kMostClaimants)),
                         "too many iterations to check that they touch distinct elements");
  }

  void find_last_iteration(ArrayId array, Body& body) {
    Expr last = ir::boolean(true);
    for (const schedule::Axis& axis : kernel_.axes) {
      if (!axis.kept_from_last.contains(array)) continue;
      last = ir::both(last, ir::binary(Op::Eq, ir::value_of(nest_, axis.counter) + ir::integer(1), axis.own_limit));
    }
    is_last_[array] = space_.add("is_last", Type::Bool)->id;
    body.insert(body.begin(), ir::assign(is_last_[array], last));
    declare(is_last_[array], "false");
  }

  // The first element of an array, and the bytes that a group needs for its copies of it.
  std::pair<Expr, Expr> extent_of_copies(ArrayId id) {
    const ir::Array array = nest_.arrays[id];
    const auto [first, last] = array.storage == ir::Array::Storage::Host
                                   ? resources_.held_range(id)
                                   : std::pair(ir::integer(0), ir::integer(array.size - 1));
    const Expr length = ir::binary(Op::Max, last - first + ir::integer(1), ir::integer(1));
    const int64_t copies = settings_.shape.group_size() / settings_.shape.lanes;
    return {first, length * ir::integer(copies * static_cast<int64_t>(ir::size_of(array.element)))};
  }

  // Fewer groups take more turns if their copies would not fit.
  Expr group_limit() {
    Expr limit = ir::integer(settings_.shape.groups);
    const Expr room = ir::integer(std::min(settings_.target.largest_buffer / 2, kMostBytesOfCopies));
    for (const auto& [array, sharing] : kernel_.arrays) {
      if (sharing < Sharing::Copied) continue;
      limit = ir::binary(Op::Max, ir::binary(Op::Min, limit, ir::binary(Op::Div, room, extent_of_copies(array).second)),
                         ir::integer(1));
    }
    return limit;
  }

  // The copies of a group's work-items are interleaved, so that those in lockstep touch adjacent memory.
  void pass_copies(ArrayId id, const std::string& type) {
    const auto [first, bytes] = extent_of_copies(id);
    const auto copies = static_cast<int64_t>(group_size()) / settings_.shape.lanes;
    const std::string all = names_.part_of(id, "copies");
    const std::string bytes_name = names_.part_of(id, "bytes");
    const std::string first_name = names_.part_of(id, "start");
    add_parameter(fmt::format("global char* restrict {}", all),
                  {.kind = Argument::Kind::Scratch, .index = resources_.add_scratch(most_groups_ * bytes)});
    add_parameter("long " + bytes_name, {.kind = Argument::Kind::Integer, .formula = resources_.formula(bytes)});
    add_parameter("long " + first_name, {.kind = Argument::Kind::Integer, .formula = resources_.formula(first)});
    prologue_ += fmt::format("  global {0}* {1} = (global {0}*)({2} + get_group_id(0) * {3}) - {4} * {5}{6};\n", type,
                             names_.part_of(id, "copy"), all, bytes_name, first_name, copies,
                             copies > 1 ? " + get_local_id(0)" : "");
  }

  void add_parameter(std::string declaration, Argument argument) {
    parameters_.push_back(std::move(declaration));
    launch_.arguments.push_back(std::move(argument));
  }

  void declare(VariableId id, const std::string& value) {
    if (!declared_.insert(id).second) return;
    prologue_ += fmt::format("  {} {} = {};\n", type_name(nest_.variables[id].type), names_.variable(id), value);
  }

  void pass(VariableId id, Argument argument) {
    if (declared_.insert(id).second)
      add_parameter(stored_type_name(nest_.variables[id].type) + " " + names_.variable(id), std::move(argument));
  }

  std::string cell(VariableId id) {
    uses_state_ = true;
    return state_cell(id, resources_);
  }

  std::string fault_cell() const { return fmt::format("(volatile global uint*)(state + {})", resources_.fault_cell()); }

  void pass_arrays(const Body& body) {
    const ArraySet stored = ir::stored_in(body);
    ArraySet used = ir::loaded_in(body);
    used.insert(stored.begin(), stored.end());
    for (const ArrayId id : used) {
      const ir::Array array = nest_.arrays[id];
      const std::string type = (stored.contains(id) ? "" : "const ") + stored_type_name(array.element);
      const std::string& name = names_.array(id);
      const bool is_flags = std::ranges::any_of(flags_, [&](const auto& entry) { return entry.second == id; });
      if (!is_flags && array.storage != ir::Array::Storage::Temporary)
        ranges_[id] = {"0", std::to_string(array.size - 1)};
      if (sharing_of(id) >= Sharing::Copied) pass_copies(id, type);
      if (space_.group_arrays.contains(id)) {
        prologue_ += fmt::format("  local {} {}[{}];\n", stored_type_name(array.element), name, array.size);
      } else if (is_flags || subtotals_.contains(id) || sharing_of(id) == Sharing::Private ||
                 sharing_of(id) == Sharing::CheckedPrivate) {
        prologue_ += fmt::format("  {} {}[{}];\n", type, name, array.size);
      } else if (array.storage != ir::Array::Storage::Host) {
        if (sharing_of(id) == Sharing::Copied) continue;
        add_parameter(fmt::format("global {}* restrict {}", type, name),
                      {.kind = Argument::Kind::Scratch, .index = resources_.scratch_of(id)});
      } else {
        const std::string buffer = names_.part_of(id, "buffer");
        const std::string offset = names_.part_of(id, "offset");
        add_parameter(
            fmt::format("global {}char* restrict {}, long {}", stored.contains(id) ? "" : "const ", buffer, offset),
            {.kind = Argument::Kind::Array, .index = resources_.address_number(id)});
        prologue_ += fmt::format("  global {0}* {1} = (global {0}*)({2} + {3});\n", type, name, buffer, offset);
        if (checked_) pass_checks(id);
      }
    }
  }

  void pass_checks(ArrayId array) {
    const auto [first, last] = resources_.held_range(array);
    for (const Expr& end : {first, last}) pass(end->id, resources_.argument_for(end->id));
    ranges_[array] = {names_.variable(first->id), names_.variable(last->id)};
    if (sharing_of(array) != Sharing::Claimed) return;
    const int claims = resources_.add_scratch((last - first + ir::integer(1)) * ir::integer(sizeof(uint32_t)));
    add_parameter("global uint* " + names_.part_of(array, "claims"),
                  {.kind = Argument::Kind::Scratch, .index = claims});
    result_.steps.push_back({.kind = launch::Step::Kind::Clear, .slot = claims});
  }

  void pass_variables(const Body& body, const Traversal& traversal) {
    if (settings_.speculative) {
      uses_state_ = true;
      declare(faulted_, fmt::format("*{} != 0", fault_cell()));
    }
    for (const auto& [id, first] : accumulators_.fields()) declare(id, first ? literal(first) : cell(id));
    VariableSet needed = analysis::exposed_in(body);
    if (kernel_.axes.empty()) needed.merge(ir::assigned_in(body));
    for (const VariableId id : needed) {
      if (id == space_.group->id || id == space_.item->id) {
        declare(id, id == space_.group->id ? "get_group_id(0)" : "get_local_id(0)");
      } else if (traversal.from_host.contains(id)) {
        pass(id, {.kind = Argument::Kind::Integer, .formula = resources_.formula(traversal.from_host.at(id))});
      } else if (resources_.is_known_to_host(id)) {
        pass(id, resources_.argument_for(id));
      } else if (resources_.is_shared(id) && !declared_.contains(id)) {
        declare(id, cell(id));
      }
    }
  }

  void hand_on_results() {
    if (checked_) epilogue_ += fmt::format("  if ({}) atomic_or({}, 1u);\n", names_.variable(faulted_), fault_cell());
    if (kernel_.axes.empty()) {
      for (const VariableId id : ir::assigned_in(kernel_.body)) {
        const char* const leader = settings_.shape.lanes > 1 ? "if (get_local_id(0) == 0) " : "";
        if (resources_.is_shared(id)) epilogue_ += fmt::format("  {}{} = {};\n", leader, cell(id), names_.variable(id));
      }
    }
    if (kernel_.reductions.empty()) return;
    const schedule::Shape& shape = settings_.shape;

    partials_ = {.kind = Argument::Kind::Scratch,
                 .index = resources_.add_scratch(most_groups_ * ir::integer(accumulators_.bytes_at_most()))};
    add_parameter(fmt::format("global {}_partial* partials", settings_.name), partials_);
    result_.source += accumulators_.definitions(settings_.name, names_);
    epilogue_ += accumulators_.publish(settings_.name, shape.group_size(), names_);
  }

  void add_finishing_kernel(const Traversal& traversal) {
    result_.source += accumulators_.finishing_kernel(settings_.name, settings_.shape.group_size(), names_);
    const Argument count{.kind = Argument::Kind::Integer, .formula = launch_.groups[0]};
    result_.steps.push_back({.kernel = "finish_" + settings_.name,
                             .arguments = {{.kind = Argument::Kind::State}, partials_, count},
                             .groups = {resources_.formula(ir::binary(Op::Min, traversal.groups, ir::integer(1)))},
                             .group_size = {group_size()}});
  }

  std::string element(ArrayId array, const std::string& index, bool write) override {
    const std::string safe = checked_ && ranges_.contains(array) ? checked_index(array, index, write) : index;
    if (sharing_of(array) < Sharing::Copied) return fmt::format("{}[{}]", names_.array(array), safe);
    const int64_t pitch = settings_.shape.group_size() / settings_.shape.lanes;
    const std::string copy = names_.part_of(array, "copy");
    if (sharing_of(array) == Sharing::Copied) return fmt::format("{}[({}) * {}]", copy, safe, pitch);
    return fmt::format("({0} ? {1} : {2})[({3}) * ({0} ? 1 : {4})]", names_.variable(is_last_.at(array)),
                       names_.array(array), copy, safe, pitch);
  }

  std::string checked_index(ArrayId array, const std::string& index, bool write) {
    const auto& [first, last] = ranges_.at(array);
    const std::string& faulted = names_.variable(faulted_);
    std::string safe = fmt::format("within({}, {}, {}, &{})", index, first, last, faulted);
    if (sharing_of(array) == Sharing::Claimed) {
      safe = fmt::format("claim({}, {}, {}, {}, {}, &{})", safe, names_.part_of(array, "claims"), first,
                         names_.variable(claimant_), write, faulted);
    } else if (sharing_of(array) == Sharing::CheckedPrivate) {
      safe = fmt::format("set_first({}, {}, {}, &{})", safe, names_.array(flags_.at(array)), write, faulted);
    }
    return safe;
  }

  // Too few work-items to hide the memory's latency must each have many loads in flight.
  int unrolling(const Stmt& loop) const override {
    const auto is_simple = [](const Stmt& stmt) { return stmt.kind <= Stmt::Kind::Store; };
    const bool few = !settings_.target.is_cpu && !checked_ && kernel_.axes.size() <= 1 && loop.step == 1;
    const bool small = loop.body.size() <= kMostUnrolledStatements && std::ranges::all_of(loop.body, is_simple);
    return few && small && !ir::loaded_in(loop.body).empty() && loop.limit->op != Op::Constant ? kTripsInFlight : 0;
  }

  bool is_atomic(ArrayId array) const override { return sharing_of(array) == Sharing::Atomic; }

  // An iteration that read an element too early runs on wrong data until the writer's claim fails.
  std::string check_for_runaway() override {
    if (!checked_) return "";
    return fmt::format("if ({}{}) break;", names_.variable(faulted_), claimant_ < 0 ? "" : " || *" + fault_cell());
  }

  const schedule::Kernel& kernel_;
  const KernelSettings& settings_;
  Resources& resources_;
  Nest& nest_;
  Workspace space_;
  Names names_;
  Accumulators accumulators_;
  bool checked_;
  VariableId faulted_;
  VariableId claimant_ = -1;
  std::map<ArrayId, ArrayId> flags_;  // which elements of a CheckedPrivate array are written
  std::map<ArrayId, std::pair<std::string, std::string>> ranges_;

  std::map<ArrayId, VariableId> is_last_;
  ArraySet subtotals_;
  Expr most_groups_;

  VariableSet declared_;
  bool uses_state_ = false;
  std::vector<std::string> parameters_;
  std::string prologue_;
  std::string epilogue_;
  launch::Step launch_;
  Argument partials_;
  GeneratedKernel result_;
};

}  // namespace

GeneratedKernel generate_kernel(const schedule::Kernel& kernel, const KernelSettings& settings, Resources& resources) {
  return KernelWriter(kernel, settings, resources).write();
}

}  // namespace clocl::codegen
