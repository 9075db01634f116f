#include "offloader/frontends/fortran/lowering.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "offloader/frontends/fortran/intrinsics.h"
#include "offloader/frontends/fortran/later_reads.h"
#include "offloader/ir/walk.h"

namespace clocl::frontends::fortran {
namespace {

using ir::Body;
using ir::Expr;
using ir::Op;
using ir::Type;

struct Refusal {
  std::string reason;
};

// A variable, or a component of one.
struct Object {
  std::string name;                  // "grid%u"
  std::vector<const Symbol*> parts;  // one for each name in that; null for a variable that is not declared
  Type type = Type::I32;
  bool is_array = false;
  int id = -1;

  bool shares_block_with(const Object& other) const {
    return parts[0]->owner != other.parts[0]->owner && parts[0]->block == other.parts[0]->block;
  }
  // As in `rows(j)%p(i)`, where each row may point anywhere.
  bool has_many_pointers() const {
    const auto array =
        std::ranges::find_if(parts, [](const Symbol* part) { return part != nullptr && part->rank > 0; });
    return array != parts.end() &&
           std::any_of(array + 1, parts.end(), [](const Symbol* part) { return part->pointer; });
  }
  bool is(bool Symbol::*attribute) const {
    return std::ranges::any_of(parts, [&](const Symbol* part) { return part != nullptr && part->*attribute; });
  }
};

bool may_overlap(const Object& one, const Object& other) {
  const auto reaches = [](const Object& from, const Object& to) {
    const bool is_target = to.is(&Symbol::target) || to.is(&Symbol::pointer);
    // One kind has many spellings, and one common block may have other names in each scope.
    const bool are_alike = ir::is_float(from.type) == ir::is_float(to.type);
    return from.is(&Symbol::alias) || (from.is(&Symbol::pointer) && is_target && are_alike) ||
           (from.is(&Symbol::common) && to.is(&Symbol::common) && from.shares_block_with(to)) ||
           (from.is(&Symbol::target) && from.is(&Symbol::dummy) && is_target) ||
           (from.is(&Symbol::equivalenced) && (to.is(&Symbol::equivalenced) || to.is(&Symbol::common)));
  };
  return reaches(one, other) || reaches(other, one);
}

class Lowerer {
 public:
  Lowerer(const Loop& loop, const Places& places, const Scopes& scopes)
      : loop_(loop), tree_(*loop.scope->tree), places_(places), scopes_(scopes), scope_(loop.scope) {}

  LoweredLoop lower() {
    statement(*loop_.syntax, nest_.body);
    for (const std::string& name : measured_) {
      if (replaced_.contains(name)) refuse("an assignment in it may change the size of `{}`, which it asks for", name);
    }
    std::string overlap;
    const ir::ArraySet stored = ir::stored_in(nest_.body);
    const ir::VariableSet assigned = ir::assigned_in(nest_.body);
    for (const Object& object : objects_) {
      if (!(object.is_array ? stored : assigned).contains(object.id)) continue;
      const bool is_read =
          is_read_after(object.name.substr(0, object.name.find('%')), *loop_.syntax, *scope_, scopes_) ||
          object.is(&Symbol::pointer);
      if (object.is_array) nest_.arrays[object.id].dead_after = !is_read;
      if (!object.is_array) nest_.variables[object.id].output = is_read;
      if (object.has_many_pointers()) overlap = fmt::format("the pointers `{}` may overlap each other", object.name);
      for (const Object& other : objects_) {
        if (&other == &object || !may_overlap(object, other)) continue;
        overlap = fmt::format("`{}` may overlap `{}`, through a pointer or an equivalence", object.name, other.name);
      }
    }
    return {std::move(nest_), "", overlap};
  }

 private:
  // Where a jump from inside it can lead to.
  struct Target {
    std::string name;  // of a construct
    uint64_t label = 0;
    ir::LabelId next = -1, after = -1;  // the ends of an iteration, or of the statements before a label, and of a loop
  };

  std::string text(const Syntax& syntax) const { return text_of(syntax, tree_); }
  ir::Origin origin(std::string words = "") const { return {"", line_, std::move(words)}; }

  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) const {
    throw Refusal{fmt::format(format, std::forward<Values>(values)...)};
  }

  // An integer of which the analysis knows nothing.
  Expr unknown_index() {
    if (!unknown_)
      unknown_ = ir::add_array(nest_, {.name = "section", .element = Type::I64, .strides = {ir::integer(1)}});
    return ir::load(*unknown_, Type::I64, {ir::integer(0)});
  }

  Expr subscript(const Syntax& written) {
    const Syntax& index = written.kind == "ActualArgSpec" ? written.children.back() : written;
    if (index.kind == "Expr") return ir::cast(Type::I64, expression(index));
    std::vector<Expr> limits = {unknown_index()};
    for (const Syntax& limit : index.children) limits.push_back(expression(limit));
    return some_function_of(limits, Type::I64);
  }

  // Adds a name to `object`, and the subscripts that follow it to `indices`.
  TypeOf add_part(const Syntax& written, Object& object, std::vector<Expr>& indices) {
    const bool is_indexed = is_any(written, {"Call", "ArrayElement"});
    const Syntax& base = is_indexed ? written.children[0] : written;
    if (!is_any(base, {"Name", "StructureComponent"})) refuse("line {} has a substring or a coarray", line_);
    const std::string name = text(base.kind == "Name" ? base : base.children[1]);
    const Symbol* symbol = nullptr;
    if (base.kind == "Name") {
      const Meaning meaning = scopes_.look_up(name, *scope_);
      if (!meaning.unseen_module.empty()) throw Refusal{may_come_from(name, meaning.unseen_module)};
      symbol = meaning.symbol;
    } else {
      const Scope* type = add_part(base.children[0], object, indices).components;
      if (type == nullptr || !type->symbols.contains(name)) {
        refuse("the type of `{}` is not known to have the variable `{}`", object.name, name);
      }
      symbol = &type->symbols.at(name);
      object.name += '%';
    }
    object.name += name;
    object.parts.push_back(symbol);
    const size_t rank = symbol != nullptr ? symbol->rank : 0;
    if (symbol != nullptr && symbol->alias && rank == 0) refuse("`{}` is another name for a variable", name);
    if (symbol != nullptr && symbol->is_volatile) refuse("`{}` is volatile", name);
    if (is_indexed && rank == 0) refuse("line {} calls `{}`, whose effects are not known", line_, name);
    if (is_indexed && written.children.size() != rank + 1) refuse("`{}` on line {} has the wrong rank", name, line_);
    for (size_t dimension = 0; dimension < rank; ++dimension) {
      indices.push_back(is_indexed ? subscript(written.children[dimension + 1]) : unknown_index());
    }
    return scopes_.type_of(name, symbol, *scope_);
  }

  Object object_of(const Syntax& reference, std::vector<Expr>& indices) {
    Object object;
    const TypeOf type = add_part(reference, object, indices);
    if (type.spelling.empty()) refuse("`{}` is not declared", object.name);
    if (!type.scalar) refuse("`{}` on line {} is no number", object.name, line_);
    std::ranges::reverse(indices);  // the IR's last index is the fastest
    for (const Object& known : objects_) {
      if (known.parts == object.parts && (object.parts[0] != nullptr || known.name == object.name)) return known;
    }
    object.type = *type.scalar;
    object.is_array = !indices.empty();
    if (object.is_array) {
      ir::Array array{.name = object.name, .element = object.type};
      while (array.strides.size() < indices.size()) array.strides.push_back(input(object.name + " stride"));
      object.id = ir::add_array(nest_, std::move(array));
    } else {
      object.id = ir::add_variable(nest_, {.name = object.name, .type = object.type, .input = true});
    }
    return objects_.emplace_back(std::move(object));
  }

  Expr input(std::string name) {
    return ir::value_of(nest_, ir::add_variable(nest_, {.name = std::move(name), .type = Type::I64, .input = true}));
  }

  std::string spelled(const Syntax& reference) const {
    std::string words = text(reference);
    words.erase(words.find_last_not_of(' ') + 1);
    if (reference.kind != "ArrayElement") return words;
    return tree_.cooked.substr(reference.begin, tree_.cooked.find(')', reference.end) + 1 - reference.begin);
  }

  Expr read(const Syntax& reference) {
    std::vector<Expr> indices;
    const Object object = object_of(reference, indices);
    return object.is_array ? ir::load(object.id, object.type, std::move(indices), origin(spelled(reference)))
                           : ir::variable(object.id, object.type);
  }

  Expr call(const Syntax& reference) {
    const Syntax& base = reference.children[0];
    const std::string name = text(base);
    const Symbol* symbol = base.kind == "Name" ? scopes_.look_up(name, *scope_).symbol : nullptr;
    const bool is_users = symbol != nullptr && (symbol->rank > 0 || symbol->procedure || symbol->dummy);
    if (base.kind != "Name" || is_users) return read(reference);
    if (is_inquiry(name)) {
      // It stays the same unless its other arguments change.
      std::vector<Expr> arguments = {input(name)};
      if (reference.children.size() > 1) measured_.insert(spelled(reference.children[1].children.back()));
      for (size_t index = 2; index < reference.children.size(); ++index) {
        const Expr argument = expression(reference.children[index].children.back());
        if (argument->op != Op::Constant) arguments.push_back(argument);
      }
      const Type type = name == "size" || name.ends_with("bound") || name == "kind" ? Type::I64 : Type::F64;
      return arguments.size() == 1 ? ir::cast(type, arguments[0]) : some_function_of(arguments, type);
    }
    if (!is_pure_intrinsic(name) || reference.children.size() < 2) return read(reference);
    std::vector<Expr> arguments;
    for (const Syntax& argument : std::span(reference.children).subspan(1)) {
      const Syntax* keyword = child(argument, "Keyword");
      if (keyword != nullptr && text(*keyword) == "kind") continue;
      // They may be in any order.
      if (keyword != nullptr) arguments.push_back(ir::cast(Type::I32, unknown_index()));
      arguments.push_back(expression(argument.children.back()));
    }
    return intrinsic(name, std::move(arguments));
  }

  Expr expression(const Syntax& expr) {
    // clang-format off
    static const std::map<std::string_view, Op> kBinary = {
        {"Expr::Add", Op::Add}, {"Expr::Subtract", Op::Sub}, {"Expr::Multiply", Op::Mul}, {"Expr::Divide", Op::Div},
        {"Expr::LT", Op::Lt}, {"Expr::LE", Op::Le}, {"Expr::GT", Op::Gt}, {"Expr::GE", Op::Ge}, {"Expr::EQ", Op::Eq},
        {"Expr::NE", Op::Ne}, {"Expr::EQV", Op::Eq}, {"Expr::NEQV", Op::Ne}, {"Expr::AND", Op::And}, {"Expr::OR", Op::Or}};
    // clang-format on
    if (const auto value = scopes_.constant(expr, *scope_)) {
      return ir::integer(*value, *value == static_cast<int32_t>(*value) ? Type::I32 : Type::I64);
    }
    const Syntax& operation = expr.children.at(0);
    if (operation.kind == "Call") return call(operation);
    if (is_any(operation, {"Name", "ArrayElement", "StructureComponent"})) return read(operation);
    if (operation.kind == "LogicalLiteralConstant") return ir::boolean(operation.children[0].value != 0);
    if (is_any(operation, {"RealLiteralConstant", "ComplexLiteralConstant"})) {
      std::string digits = text(expr);
      std::ranges::replace(digits, 'd', 'e');
      return ir::real(std::strtod(digits.c_str(), nullptr), digits == text(expr) ? Type::F32 : Type::F64);
    }
    std::vector<Expr> operands;
    for (const Syntax& operand : operation.children) {
      if (operand.kind == "Expr") operands.push_back(expression(operand));
    }
    if (is_any(operation, {"Expr::Parentheses", "Expr::UnaryPlus"})) return operands[0];
    if (operation.kind == "Expr::NOT") return ir::unary(Op::Not, ir::cast(Type::Bool, operands[0]));
    const Type type = common_type(operands);
    if (operation.kind == "Expr::Negate") return ir::unary(Op::Neg, ir::cast(type, operands[0]));
    if (is_any(operation, {"Expr::Power", "Expr::ComplexConstructor"})) return some_function_of(operands, type);
    const auto binary = kBinary.find(operation.kind);
    if (binary == kBinary.end()) refuse("`{}` on line {} is no arithmetic on numbers", spelled(expr), line_);
    const Type taken = binary->second == Op::And || binary->second == Op::Or ? Type::Bool : type;
    return ir::binary(binary->second, ir::cast(taken, operands[0]), ir::cast(taken, operands[1]));
  }

  Expr condition(const Syntax& holder) { return ir::cast(Type::Bool, expression(*child(holder, "Expr"))); }

  void assignment(const Syntax& statement, Body& body) {
    const Syntax& target = statement.children[0].children[0];
    std::vector<Expr> indices;
    const Object object = object_of(target, indices);
    const Expr value = ir::cast(object.type, expression(statement.children[1]));
    if (object.is(&Symbol::allocatable)) replaced_.insert(spelled(target));
    body.push_back(object.is_array ? ir::store(object.id, std::move(indices), value, origin(spelled(target)))
                                   : ir::assign(object.id, value, origin()));
  }

  void jump(const Syntax& statement, Body& body) {
    const Syntax* name = child(statement, "Name");
    for (auto target = targets_.rbegin(); target != targets_.rend(); ++target) {
      const bool matches = statement.kind == "GotoStmt"
                               ? target->label == statement.children[0].value
                               : target->after >= 0 && (name == nullptr || text(*name) == target->name);
      if (matches)
        return body.push_back(ir::exit_block(statement.kind == "ExitStmt" ? target->after : target->next, origin()));
    }
    refuse("line {} jumps backwards or out of the loop", line_);
  }

  Body block(const Syntax& statements) {
    const auto label_of = [](const Syntax& item) {
      return (item.kind == "Statement" ? item : item.children.at(0)).value;
    };
    for (auto item = statements.children.rbegin(); item != statements.children.rend(); ++item) {
      if (label_of(*item) != 0) targets_.push_back({.label = label_of(*item), .next = labels_++});
    }
    Body body;
    for (const Syntax& item : statements.children) {
      if (label_of(item) != 0) {
        body = {ir::block(targets_.back().next, std::move(body))};
        targets_.pop_back();
      }
      statement(item, body);
    }
    return body;
  }

  void loop(const Syntax& construct, Body& outside) {
    const Syntax& head = content_of(construct.children[0]);
    if (child(head, "LoopControl::Concurrent") != nullptr) refuse("line {} has a DO CONCURRENT", line_);
    const ir::Origin start = origin(text(construct.children[0]));
    const Target target{child(head, "Name") != nullptr ? text(*child(head, "Name")) : "",
                        construct.children.size() > 2 ? construct.children[2].value : 0, labels_++, labels_++};
    const auto iteration = [&] {
      targets_.push_back(target);
      Body body = {ir::block(target.next, block(construct.children[1]))};
      targets_.pop_back();
      return body;
    };
    const Syntax* bounds = bounds_of(construct);
    if (bounds == nullptr) {
      const Expr test = child(head, "Expr") != nullptr ? condition(head) : ir::boolean(true);
      return outside.push_back(ir::block(target.after, {ir::while_loop(test, iteration(), start)}));
    }
    using ir::operator+, ir::operator-, ir::operator*;
    Body whole;
    // A bound is evaluated once, before the counter is set.
    const auto bound = [&](size_t position) {
      const Expr value = position < bounds->children.size() ? expression(bounds->children[position]) : ir::integer(1);
      if (!ir::is_integer(value->type)) refuse("the loop on line {} does not count with integers", line_);
      if (value->op == Op::Constant) return ir::cast(Type::I64, value);
      const ir::VariableId kept = ir::add_variable(nest_, {.name = "the bound", .type = Type::I64});
      whole.push_back(ir::assign(kept, ir::cast(Type::I64, value), start));
      return ir::value_of(nest_, kept);
    };
    const Expr first = bound(1), last = bound(2), step = bound(3);
    const Expr variable = read(bounds->children[0]);
    const auto constant_step = ir::constant_of(step);
    if (variable->op != Op::Variable || !ir::is_integer(variable->type) || constant_step == 0) {
      refuse("the loop on line {} does not count with integers", line_);
    }
    const Expr trips = ir::binary(Op::Max, ir::binary(Op::Div, last - first + step, step), ir::integer(0));
    const std::string name = text(bounds->children[0]) + (constant_step ? "" : "_trip");
    const ir::VariableId counter = ir::add_variable(nest_, {.name = name, .type = Type::I64});
    const Expr value = constant_step ? ir::value_of(nest_, counter) : first + ir::value_of(nest_, counter) * step;
    Body body = iteration();
    body.insert(body.begin(), ir::assign(variable->id, ir::exact_cast(variable->type, value), start));
    whole.push_back(constant_step ? ir::for_loop(counter, first, last + ir::integer(*constant_step > 0 ? 1 : -1),
                                                 *constant_step, std::move(body), start)
                                  : ir::for_loop(counter, ir::integer(0), trips, 1, std::move(body), start));
    whole.push_back(ir::assign(variable->id, ir::exact_cast(variable->type, first + trips * step), start));
    outside.push_back(ir::block(target.after, std::move(whole)));
  }

  // The parts of an IF or a SELECT CASE from one of its Statements on. `selector` is null for an IF.
  Body branches(std::span<const Syntax> parts, const Expr& selector) {
    if (parts.size() < 3) return {};
    line_ = places_.line_of(parts[0]);
    const Syntax& head = content_of(parts[0]);
    if (head.kind == "ElseStmt") return block(parts[1]);
    const Expr test = selector ? some_function_of({selector, unknown_index()}, Type::Bool) : condition(head);
    const ir::Origin start = origin();
    Body then = block(parts[1]);
    return {ir::branch(test, std::move(then), branches(parts.subspan(2), selector), start)};
  }

  void statement(const Syntax& item, Body& body) {
    if (places_.is_included(item)) refuse("a part of it is in an included file");
    line_ = places_.line_of(item);
    const Syntax& content = content_of(item);
    if (content.kind == "AssignmentStmt") return assignment(content, body);
    if (content.kind == "DoConstruct") return loop(content, body);
    if (content.kind == "IfConstruct") return ir::append(body, branches(content.children, nullptr));
    if (is_any(content, {"CycleStmt", "ExitStmt", "GotoStmt"})) return jump(content, body);
    if (content.kind == "CaseConstruct") {
      const Expr selector = expression(*child(content_of(content.children[0]), "Expr"));
      ir::append(body, branches(std::span(content.children).subspan(1), selector));
    } else if (content.kind == "IfStmt") {
      body.push_back(ir::branch(condition(content), {}, {}, origin()));
      statement(content.children[1], body.back().body);
    } else if (content.kind == "CallStmt") {
      refuse("line {} calls `{}`, whose effects are not known", line_, text(content.children[0].children[0]));
    } else if (!is_any(content, {"ContinueStmt", "FormatStmt"})) {
      const std::string words = text(item);
      refuse("the effects of `{}` on line {} are not known", words.substr(0, words.find('\n')), line_);
    }
  }

  const Loop& loop_;
  const ParseTree& tree_;
  const Places& places_;
  const Scopes& scopes_;
  const Scope* scope_;
  ir::Nest nest_;
  std::vector<Object> objects_;
  std::set<std::string> measured_,
      replaced_;  // as spelled: what inquiries ask about, and allocatables that are assigned
  std::vector<Target> targets_;
  std::optional<ir::ArrayId> unknown_;
  ir::LabelId labels_ = 0;
  int line_ = 0;
};

}  // namespace

LoweredLoop lower_loop(const Loop& loop, const Places& places, const Scopes& scopes) try {
  return Lowerer(loop, places, scopes).lower();
} catch (const Refusal& refusal) {
  return {.obstacle = refusal.reason};
}

}  // namespace clocl::frontends::fortran
