#include "offloader/frontends/c/lowering/copies.h"

#include <algorithm>

#include "offloader/frontends/c/lowering/emitter.h"

namespace clocl::frontends::c::lowering {
namespace {

constexpr size_t kLongestMove = 64;  // statements that a value is moved past

class CopyMerger {
 public:
  explicit CopyMerger(const ir::Nest& nest) : nest_(nest) { count(nest.body, mentions_); }

  void merge(Body& body) {
    if (body.size() < 2) return;
    std::map<ir::VariableId, int> here;
    count(body, here);
    std::vector<Effects> effects(body.size());
    std::map<ir::VariableId, std::vector<size_t>> users;
    for (size_t position = 0; position < body.size(); ++position) {
      effects[position].add(body[position]);
      for (const ir::VariableId id : effects[position].read) users[id].push_back(position);
      for (const ir::VariableId id : effects[position].assigned) users[id].push_back(position);
    }
    std::vector<bool> merged(body.size());
    for (size_t position = 0; position < body.size(); ++position) {
      const ir::Stmt& stmt = body[position];
      if (!is_assignment(stmt) || nest_.variables[stmt.id].input || here[stmt.id] != mentions_[stmt.id]) continue;
      // The variable must carry nothing into the body, and this value must have exactly one reader.
      const std::vector<size_t>& uses = users[stmt.id];
      const auto sets = [&](size_t use) { return is_assignment(body[use]) && body[use].id == stmt.id; };
      const auto sets_anew = [&](size_t use) { return sets(use) && !effects[use].read.contains(stmt.id); };
      const auto next = std::ranges::upper_bound(uses, position);
      if (!sets_anew(uses[0]) || next == uses.end() || *next - position > kLongestMove) continue;
      const size_t reader = *next;
      const auto later = std::ranges::upper_bound(uses, reader);
      if (!is_assignment(body[reader]) || sets_anew(reader) ||
          (!sets(reader) && later != uses.end() && !sets_anew(*later)))
        continue;
      if (stmt.value->op != Op::Variable && !ir::is_variable(body[reader].value, stmt.id)) continue;
      Effects moved;
      moved.add(stmt.value);
      bool blocked = false;
      for (size_t between = position + 1; between < reader; ++between) {
        blocked |= !merged[between] && effects[between].disturbs(moved);
      }
      if (blocked) continue;
      body[reader].value = ir::substitute(body[reader].value, {{stmt.id, stmt.value}});
      effects[reader] = {};
      effects[reader].add(body[reader]);
      for (const ir::VariableId id : moved.read) users[id].insert(std::ranges::upper_bound(users[id], reader), reader);
      merged[position] = true;
    }
    Body rest;
    for (size_t position = 0; position < body.size(); ++position) {
      if (!merged[position]) rest.push_back(std::move(body[position]));
    }
    body = std::move(rest);
    for (const auto& [id, before] : here) mentions_[id] -= before;
    count(body, mentions_);
  }

 private:
  static bool is_assignment(const ir::Stmt& stmt) { return stmt.kind == ir::Stmt::Kind::Assign; }

  static void count(const Body& body, std::map<ir::VariableId, int>& mentions) {
    ir::visit_parts(body, [&](const Expr& part) { mentions[part->id] += part->op == Op::Variable; });
    ir::visit_statements(body, [&](const ir::Stmt& stmt) { mentions[stmt.id] += is_assignment(stmt); });
  }

  const ir::Nest& nest_;
  std::map<ir::VariableId, int> mentions_;
};

}  // namespace

void merge_copy_chains(ir::Nest& nest) {
  CopyMerger merger(nest);

  ir::edit_statements(nest.body, [&](ir::Stmt& stmt) {
    merger.merge(stmt.body);
    merger.merge(stmt.otherwise);
  });
}

}  // namespace clocl::frontends::c::lowering
