#include "offloader/ir/json.h"

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "formats/json.h"
#include "offloader/ir/build.h"

namespace clocl::ir {
namespace {

using formats::integer_in;
using formats::list_in;
using Json = nlohmann::json;

constexpr int kIrVersion = 1;
constexpr formats::JsonLimits kNestLimits{.megabytes = 64, .depth = 2000};

constexpr std::array kOpNames = {"constant", "variable", "load",   "cast",  "neg",      "not",      "bitnot", "add",
                                 "sub",      "mul",      "div",    "rem",   "floordiv", "floormod", "min",    "max",
                                 "shl",      "shr",      "bitand", "bitor", "bitxor",   "lt",       "le",     "gt",
                                 "ge",       "eq",       "ne",     "and",   "or",       "select",   "call"};
static_assert(kOpNames.size() == static_cast<size_t>(Op::Call) + 1);
constexpr std::array kStatementNames = {"assign", "store", "if", "for", "while", "block", "exit", "check"};
constexpr std::array kStorageNames = {"host", "local", "temporary"};

template <class Enum, size_t Count>
Enum named_in(const std::array<const char*, Count>& names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw std::logic_error("unknown name " + name.dump());
  return static_cast<Enum>(found - names.begin());
}

Type type_in(const Json& name) {
  if (const auto type = type_named(name.get<std::string>())) return *type;
  throw std::logic_error("unknown type " + name.dump());
}

Json write(const std::vector<Expr>& exprs);

Json write(const Expr& expr) {
  if (!expr) return nullptr;
  Json detail = expr->integer;
  if (expr->op == Op::Constant && is_float(expr->type)) detail = std::bit_cast<int64_t>(expr->real);
  if (expr->op == Op::Variable || expr->op == Op::Load) detail = expr->id;
  if (expr->op == Op::Call) detail = expr->function;
  return Json::array({kOpNames.at(static_cast<size_t>(expr->op)), name_of(expr->type), detail, write(expr->operands)});
}

Json write(const std::vector<Expr>& exprs) {
  Json list = Json::array();
  for (const Expr& expr : exprs) list.push_back(write(expr));
  return list;
}

Json write(const Body& body) {
  Json list = Json::array();
  for (const Stmt& stmt : body) {
    list.push_back({{"kind", kStatementNames.at(static_cast<size_t>(stmt.kind))},
                    {"id", stmt.id},
                    {"indices", write(stmt.indices)},
                    {"value", write(stmt.value)},
                    {"limit", write(stmt.limit)},
                    {"step", stmt.step},
                    {"body", write(stmt.body)},
                    {"otherwise", write(stmt.otherwise)}});
    if (stmt.kind == Stmt::Kind::Check) list.back()["reason"] = stmt.origin.text;
  }
  return list;
}

Origin origin_in(const Json& json) {
  return json.is_null() ? Origin{} : Origin{json.at(0), integer_in<int>(json.at(1)), json.at(2)};
}

template <class Integer>
Integer integer_or(const Json& object, const char* key, Integer otherwise) {
  return object.contains(key) ? integer_in<Integer>(object[key]) : otherwise;
}

// Signed or unsigned.
int64_t bits_in(const Json& json) {
  return json.is_number_unsigned() ? static_cast<int64_t>(json.get<uint64_t>()) : integer_in<int64_t>(json);
}

// Everything goes through the constructors, which check the types.
class JsonReader {
 public:
  Nest read(const Json& json) {
    if (json.at("version") != kIrVersion) throw std::logic_error("it has version " + json.at("version").dump());
    for (const Json& entry : list_in(json.at("variables"))) {
      Variable& variable = nest_.variables.emplace_back(
          Variable{entry.at("name"), type_in(entry.at("type")), entry.at("input"), entry.at("output")});
      if (entry.contains("usual")) variable.usual = bits_in(entry.at("usual"));
    }
    for (const Json& entry : list_in(json.at("arrays"))) nest_.arrays.push_back(array(entry));
    for (const Json& entry : list_in(json.at("requirements")))
      nest_.requirements.push_back({value_for(Type::Bool, entry.at("condition")), entry.at("reason")});
    nest_.body = body(json.at("body"));
    return std::move(nest_);
  }

 private:
  Array array(const Json& json) const {
    Array array{.name = json.at("name"),
                .element = type_in(json.at("element")),
                .storage = named_in<Array::Storage>(kStorageNames, json.at("storage")),
                .indirections = integer_or(json, "indirections", 0),
                .record = integer_or(json, "record", -1),
                .size = integer_or(json, "size", int64_t{0}),
                .dead_after = json.value("dead_after", false),
                .confined = json.value("confined", false)};
    for (const Json& stride : list_in(json.at("strides"))) array.strides.push_back(value_for(Type::I64, stride));
    if (array.storage == Array::Storage::Temporary) array.extent = value_for(Type::I64, json.at("extent"));
    if (array.indirections < 0 || array.indirections > std::ssize(array.strides)) {
      throw std::logic_error("an array's indirections are not among its dimensions");
    }
    return array;
  }

  std::vector<Expr> list(const Json& json) const {
    std::vector<Expr> exprs;
    for (const Json& entry : list_in(json)) exprs.push_back(expr(entry));
    return exprs;
  }

  std::vector<Expr> indices(ArrayId array, const Json& json) const {
    if (json.size() != nest_.arrays.at(array).strides.size()) throw std::logic_error("wrong number of indices");
    return list(json);
  }

  Expr expr(const Json& json) const {
    const auto op = named_in<Op>(kOpNames, json.at(0));
    const Type type = type_in(json.at(1));
    const Json& detail = json.at(2);
    if (op == Op::Constant)
      return is_float(type) ? real(std::bit_cast<double>(bits_in(detail)), type) : integer(bits_in(detail), type);
    if (op == Op::Variable || op == Op::Load) {
      const int id = integer_in<int>(detail);
      if (op == Op::Variable) return variable(id, nest_.variables.at(id).type);
      return load(id, nest_.arrays.at(id).element, indices(id, json.at(3)),
                  json.size() > 4 ? origin_in(json[4]) : Origin{});
    }
    const std::vector<Expr> operands = list(json.at(3));
    if (op == Op::Call) return call(detail, operands);
    if (op == Op::Cast) return (detail == 1 ? exact_cast : cast)(type, operands.at(0));
    if (op == Op::Select) return select(operands.at(0), operands.at(1), operands.at(2));
    return op < Op::Add ? unary(op, operands.at(0)) : binary(op, operands.at(0), operands.at(1));
  }

  Expr value_for(Type type, const Json& json) const {
    Expr value = expr(json);
    if (value->type != type) throw std::logic_error("a value has another type than its target");
    return value;
  }

  Stmt statement(const Json& json) {
    const int id = integer_or(json, "id", -1);
    const Origin origin = origin_in(json.value("origin", Json()));
    switch (named_in<Stmt::Kind>(kStatementNames, json.at("kind"))) {
      case Stmt::Kind::Assign:
        return assign(id, value_for(nest_.variables.at(id).type, json.at("value")), origin);
      case Stmt::Kind::Store:
        return store(id, indices(id, json.at("indices")), value_for(nest_.arrays.at(id).element, json.at("value")),
                     origin);
      case Stmt::Kind::If:
        return branch(expr(json.at("value")), body(json.at("body")),
                      json.contains("otherwise") ? body(json["otherwise"]) : Body{}, origin);
      case Stmt::Kind::For:
        if (!is_integer(nest_.variables.at(id).type)) throw std::logic_error("a counter is no integer");
        return for_loop(id, expr(json.at("value")), expr(json.at("limit")), integer_in<int64_t>(json.at("step")),
                        body(json.at("body")), origin);
      case Stmt::Kind::While:
        return while_loop(expr(json.at("value")), body(json.at("body")), origin);
      case Stmt::Kind::Block: {
        open_blocks_.push_back(id);
        Body inner = body(json.at("body"));
        open_blocks_.pop_back();
        return block(id, std::move(inner), origin);
      }
      case Stmt::Kind::Check:
        return check(expr(json.at("value")), json.at("reason"), origin);
      default:
        if (std::ranges::count(open_blocks_, id) == 0) throw std::logic_error("an exit is outside its block");
        return exit_block(id, origin);
    }
  }

  Body body(const Json& json) {
    Body statements;
    for (const Json& entry : list_in(json)) statements.push_back(statement(entry));
    return statements;
  }

  Nest nest_;
  std::vector<LabelId> open_blocks_;
};

}  // namespace

std::string to_json(const Nest& nest) {
  Json json = {{"version", kIrVersion},
               {"variables", Json::array()},
               {"arrays", Json::array()},
               {"requirements", Json::array()},
               {"body", write(nest.body)}};
  for (const Variable& variable : nest.variables) {
    json["variables"].push_back({{"name", variable.name},
                                 {"type", name_of(variable.type)},
                                 {"input", variable.input},
                                 {"output", variable.output}});
    if (variable.usual) json["variables"].back()["usual"] = *variable.usual;
  }
  for (const Array& array : nest.arrays) {
    json["arrays"].push_back({{"name", array.name},
                              {"element", name_of(array.element)},
                              {"storage", kStorageNames.at(static_cast<size_t>(array.storage))},
                              {"strides", write(array.strides)},
                              {"indirections", array.indirections},
                              {"record", array.record},
                              {"size", array.size},
                              {"dead_after", array.dead_after},
                              {"confined", array.confined},
                              {"extent", write(array.extent)}});
  }
  for (const Requirement& requirement : nest.requirements)
    json["requirements"].push_back({{"condition", write(requirement.condition)}, {"reason", requirement.reason}});
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Nest nest_from_json(std::string_view text) {
  try {
    kNestLimits.check(text);
    return JsonReader().read(Json::parse(text));
  } catch (const std::exception& error) {
    throw std::runtime_error("not a nest: " + formats::problem_of(error));
  }
}

}  // namespace clocl::ir
