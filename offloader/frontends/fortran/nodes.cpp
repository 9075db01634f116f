#include "offloader/frontends/fortran/nodes.h"

#include <algorithm>
#include <regex>
#include <span>

namespace clocl::frontends::fortran {
namespace {

constexpr const char* kExpression = "SgExpression";
constexpr const char* kStatement = "SgStatement";

// Empty if ROSE has no class for it that recipes are likely to name.
std::string rose_name(const Syntax& syntax) {
  // clang-format off
  static const std::map<std::string_view, const char*> kNames = {
      {"Expr::Add", "SgAddOp"}, {"Expr::Subtract", "SgSubtractOp"}, {"Expr::Multiply", "SgMultiplyOp"},
      {"Expr::Divide", "SgDivideOp"}, {"Expr::Power", "SgExponentiationOp"}, {"Expr::Negate", "SgMinusOp"},
      {"Expr::UnaryPlus", "SgUnaryAddOp"}, {"Expr::Concat", "SgConcatenationOp"}, {"Expr::NOT", "SgNotOp"},
      {"Expr::LT", "SgLessThanOp"}, {"Expr::LE", "SgLessOrEqualOp"}, {"Expr::EQ", "SgEqualityOp"},
      {"Expr::NE", "SgNotEqualOp"}, {"Expr::GE", "SgGreaterOrEqualOp"}, {"Expr::GT", "SgGreaterThanOp"},
      {"Expr::AND", "SgAndOp"}, {"Expr::OR", "SgOrOp"}, {"Expr::EQV", "SgEquivalenceOp"},
      {"Expr::NEQV", "SgNonEquivalenceOp"}, {"IntLiteralConstant", "SgIntVal"}, {"RealLiteralConstant", "SgFloatVal"},
      {"CharLiteralConstant", "SgStringVal"}, {"LogicalLiteralConstant", "SgBoolValExp"},
      {"ArrayConstructor", "SgAggregateInitializer"},
      {"TypeDeclarationStmt", "SgVariableDeclaration"}, {"UseStmt", "SgUseStatement"},
      {"ImplicitStmt", "SgImplicitStatement"}, {"CommonStmt", "SgCommonBlock"}, {"FormatStmt", "SgFormatStatement"},
      {"EquivalenceStmt", "SgEquivalenceStatement"}, {"ParameterStmt", "SgAttributeSpecificationStatement"},
      {"DimensionStmt", "SgAttributeSpecificationStatement"}, {"DataStmt", "SgAttributeSpecificationStatement"},
      {"InterfaceBlock", "SgInterfaceStatement"}, {"DerivedTypeDef", "SgDerivedTypeStatement"},
      {"ContainsStmt", "SgContainsStatement"}, {"EntryStmt", "SgEntryStatement"}, {"IfStmt", "SgIfStmt"},
      {"IfConstruct", "SgIfStmt"}, {"CaseConstruct", "SgSwitchStatement"}, {"WhereConstruct", "SgWhereStatement"},
      {"WhereStmt", "SgWhereStatement"}, {"ForallConstruct", "SgForAllStatement"}, {"ForallStmt", "SgForAllStatement"},
      {"AssociateConstruct", "SgAssociateStatement"}, {"ContinueStmt", "SgLabelStatement"},
      {"CycleStmt", "SgContinueStmt"}, {"ExitStmt", "SgBreakStmt"}, {"GotoStmt", "SgGotoStatement"},
      {"ReturnStmt", "SgReturnStmt"}, {"StopStmt", "SgStopOrPauseStatement"}, {"PrintStmt", "SgPrintStatement"},
      {"WriteStmt", "SgWriteStatement"}, {"ReadStmt", "SgReadStatement"}, {"OpenStmt", "SgOpenStatement"},
      {"CloseStmt", "SgCloseStatement"}, {"AllocateStmt", "SgAllocateStatement"},
      {"DeallocateStmt", "SgDeallocateStatement"}, {"MainProgram", "SgProgramHeaderStatement"},
      {"Module", "SgModuleStatement"}, {"Submodule", "SgModuleStatement"}};
  // clang-format on
  const auto found = kNames.find(syntax.kind);
  return found == kNames.end() ? "" : found->second;
}

Node wrapped(const char* name, Node child) {
  Node node{name, child.begin, child.end};
  node.children.push_back(std::move(child));
  return node;
}

Node settled(Node node, const char* opaque_name) {
  settle_children(node, opaque_name);
  return node;
}

// The start of the first line from `declared` on where another declaration may go: outside any #if, and after what the
// lines up to `limit` include, or use in another build. `start` is outside any #if of the routine.
size_t room_for_declarations(std::string_view text, size_t start, size_t declared, size_t limit, bool is_fixed) {
  static const std::regex kLine(
      R"(\s*#\s*(?:(if)|(endif))|(?:\s*!\$|[c*]\$)?\s*(#?\s*include\s*['"<]|(?:use|implicit)[\s,:])|([!c*]\$   | {5})[^\s0])",
      std::regex::icase);
  size_t room = kNowhere;
  int depth = 0;
  bool is_continued = false;
  for (size_t begin = start, end = 0; begin < limit && (end = text.find('\n', begin)) < limit; begin = end + 1) {
    std::cmatch match;
    std::regex_search(text.data() + begin, text.data() + end, match, kLine, std::regex_constants::match_continuous);
    depth += match[1].matched - match[2].matched;
    if (begin <= declared || match[3].matched || (room == begin && (is_continued || (is_fixed && match[4].matched))))
      room = kNowhere;
    const size_t last = text.find_last_not_of(" \t\r", end - 1);
    is_continued = room == kNowhere && last != text.npos && text[last] == '&';
    if (room == kNowhere && depth <= 0 && end >= declared) room = end + 1;
  }
  return room;
}

class Converter {
 public:
  Converter(const ParseTree& tree, const Places& places, const Scopes& scopes, bool is_fixed)
      : tree_(tree), places_(places), scopes_(scopes), is_fixed_(is_fixed) {}

  Nodes convert() {
    walk(tree_.program, [&](const Syntax& part) {
      if (is_any(part, {"Variable", "LoopBounds"}) && part.children[0].kind == "Name")
        variables_.insert(text(part.children[0]));
      return true;
    });
    Node global{"SgGlobal", 0, places_.text().size()};
    for (const Syntax& unit : tree_.program.children) global.children.push_back(statement(unit));
    return {settled(std::move(global), kStatement), std::move(loops_)};
  }

 private:
  std::string text(const Syntax& syntax) const { return text_of(syntax, tree_); }

  Node named(const char* kind, const Syntax& name) const {
    Node node = places_.node(kind, name);
    node.attributes["name"] = text(name);
    if (places_.is_one_macro(name)) make_opaque(node, kExpression);
    return node;
  }

  // The outermost expressions in something that has no elements of its own.
  void add_parts(const Syntax& syntax, Node& node) {
    walk(syntax, [&](const Syntax& part) {
      if (part.kind == "Name") node.hidden_names.insert(text(part));
      if (&part == &syntax || !is_any(part, {"Expr", "Variable"})) return true;
      node.children.push_back(expression(part));
      return false;
    });
  }

  // Flang knows where a subscript's expressions are, but not its brackets. `end` is set past them.
  Node argument_list(std::span<const Syntax> arguments, size_t& end) {
    const size_t open = tree_.cooked.find_first_not_of(' ', end);
    if (tree_.cooked[open] != '(') {
      const size_t here = places_.node("", end - 1, end).end;
      return {"SgExprListExp", here, here};
    }
    Node list{"SgExprListExp", places_.node("", open, open + 1).end};
    end = open;
    for (const Syntax& argument : arguments) {
      const size_t begin = end + 1;
      end = tree_.cooked.find_first_of(",)", std::max(begin, argument.end));
      const bool is_plain = argument.kind == "ActualArgSpec" && argument.children.size() == 1;
      if (const Syntax& value = is_plain ? argument.children[0] : argument; value.kind == "Expr") {
        list.children.push_back(expression(value));
        continue;
      }
      Node other = places_.node(
          argument.kind == "SubscriptTriplet" ? "SgSubscriptExpression" : "SgActualArgumentExpression", begin, end);
      for (const Syntax& part : argument.children) {
        if (part.kind == "Expr") other.children.push_back(expression(part));
      }
      list.children.push_back(settled(std::move(other), kExpression));
    }
    end = tree_.cooked.find(')', end) + 1;
    list.end = places_.node("", end - 1, end).begin;
    return settled(std::move(list), kExpression);
  }

  // `end` is set to where it ends in the cooked text.
  Node reference(const Syntax& syntax, bool is_data, size_t& end) {
    end = syntax.end;
    if (syntax.kind == "Name") return named(is_data ? "SgVarRefExp" : "SgFunctionRefExp", syntax);
    Node node = places_.node(kExpression, syntax);
    if (syntax.kind == "StructureComponent") {
      node.name = "SgDotExp";
      node.children = {reference(syntax.children[0], true, end), named("SgMemberRefExp", syntax.children[1])};
      end = syntax.children[1].end;
    } else if (is_any(syntax, {"Call", "ArrayElement"})) {
      const Syntax& base = syntax.children[0];
      const Symbol* symbol = base.kind == "Name" ? scopes_.look_up(text(base), *scope_).symbol : nullptr;
      is_data |= syntax.kind == "ArrayElement" || base.kind != "Name" || (symbol != nullptr && symbol->rank > 0);
      node.name = is_data ? "SgPntrArrRefExp" : "SgFunctionCallExp";
      node.children.push_back(reference(base, is_data, end));
      node.children.push_back(argument_list(std::span(syntax.children).subspan(1), end));
      node.end = places_.node("", end - 1, end).end;
    } else {
      add_parts(syntax, node);
      if (syntax.kind == "Substring") end = tree_.cooked.find(')', end) + 1;
      node.end = places_.node("", end - 1, end).end;
    }
    return settled(std::move(node), kExpression);
  }

  // Of an Expr or a Variable.
  Node expression(const Syntax& expr) {
    const Syntax& operation = expr.children.at(0);
    Node node{rose_name(operation)};
    if (operation.kind == "Expr::Parentheses") {
      node = expression(operation.children[0]);
      node.attributes["paren"] = "1";
    } else if (is_any(operation, {"Name", "Call", "ArrayElement", "StructureComponent", "Substring"})) {
      size_t end = 0;
      node = reference(operation, expr.kind == "Variable" || operation.kind != "Call", end);
    } else if (operation.kind.ends_with("LiteralConstant") && !node.name.empty()) {
      node.attributes["value"] = text(expr).substr(0, text(expr).find_last_not_of(' ') + 1);
      if (node.name == "SgFloatVal" && text(expr).find('d') != std::string::npos) node.name = "SgDoubleVal";
    } else {
      if (node.name.empty()) node.name = kExpression;
      add_parts(operation, node);
    }
    if (expr.kind == "Expr") {
      const Node whole = places_.node("", expr);
      node.begin = whole.begin;
      node.end = whole.end;
    }
    if (places_.is_one_macro(expr)) make_opaque(node, kExpression);
    settle_children(node, kExpression);
    const bool operates = operation.kind.starts_with("Expr::") && operation.kind != "Expr::Parentheses";
    if (node.name == kExpression && operates) node.attributes["loose"] = "1";
    return node;
  }

  Node assignment(Node target, const Syntax& value) {
    Node node = wrapped("SgAssignOp", std::move(target));
    node.children.push_back(expression(value));
    node.end = node.children.back().end;
    return settled(std::move(node), kExpression);
  }

  void fill_simple(const Syntax& content, Node& node) {
    size_t end = 0;
    if (content.kind == "AssignmentStmt") {
      node.name = "SgExprStatement";
      node.children.push_back(assignment(expression(content.children[0]), content.children[1]));
    } else if (content.kind == "CallStmt" && content.children[0].children[0].kind == "Name") {
      node.name = "SgExprStatement";
      node.children.push_back(reference(content.children[0], false, end));
      if (node.children[0].name == "SgFunctionCallExp") node.children[0].begin = node.children[0].children[0].begin;
    } else if (content.kind == "IfStmt") {
      node.children = {wrapped("SgExprStatement", expression(content.children[0])), statement(content.children[1])};
    } else if (content.kind == "TypeDeclarationStmt") {
      for (const Syntax& entity : content.children) {
        if (entity.kind == "EntityDecl") node.children.push_back(named("SgInitializedName", entity.children[0]));
      }
    } else if (!is_any(content, {"InterfaceBlock", "DerivedTypeDef"})) {
      add_parts(content, node);
    }
  }

  // The parser may take the first statements that run for a part of the specification.
  static bool is_declaration(const Syntax& item) {
    return !is_any(content_of(item), {"StmtFunctionStmt", "FormatStmt", "DataStmt"});
  }

  // From the end of `head` to the start of `tail`, either of which may be null.
  Node block(const char* name, std::span<const Syntax> parts, const Syntax* head, const Syntax* tail,
             const Node& whole) {
    Node list{name, head != nullptr ? places_.node("", *head).end : whole.begin,
              tail != nullptr ? places_.node("", *tail).begin : whole.end};
    size_t declared = list.begin;
    for (const Syntax& part : parts) {
      for (const Syntax& item : part.children) {
        list.children.push_back(statement(item));
        const size_t end = list.children.back().end;
        if (part.kind == "SpecificationPart" && is_declaration(item) && end != kNowhere) declared = end;
      }
    }
    settle_children(list, kStatement);
    if (parts.empty() || parts[0].kind != "SpecificationPart" || list.end == kNowhere) return list;
    const auto next = std::ranges::find_if(list.children, [&](const Node& item) { return item.begin >= declared; });
    const size_t limit = next != list.children.end() ? next->begin : list.end;
    const size_t room = declared == whole.begin
                            ? declared
                            : room_for_declarations(places_.text(), list.begin, declared, limit, is_fixed_);
    if (room != kNowhere) list.children.insert(next, {"EndOfDeclarations", room, room});
    return list;
  }

  void fill_unit(const Syntax& unit, Node& node) {
    const bool has_head = unit.children[0].kind == "Statement";
    const Syntax* head = has_head ? &unit.children[0] : nullptr;
    // A main program without a PROGRAM statement may start with an INCLUDE.
    walk(unit, [&](const Syntax& part) {
      if (has_head || node.begin != kNowhere) return false;
      if (part.kind != "Statement" || places_.is_included(part)) return true;
      node = places_.node(node.name, part.begin, unit.end);
      return false;
    });
    if (const Syntax* name = has_head ? child(content_of(*head), "Name") : nullptr)
      node.attributes["name"] = text(*name);
    if (node.name == kStatement) node.name = "SgProcedureHeaderStatement";
    const bool is_module = node.name == "SgModuleStatement";
    const auto parts = std::span(unit.children).subspan(has_head, unit.children.size() - 1 - has_head);
    Node body = block(is_module ? "SgClassDefinition" : "SgBasicBlock", parts, head, &unit.children.back(), node);
    node.children.push_back(is_module ? std::move(body) : wrapped("SgFunctionDefinition", std::move(body)));
  }

  // As the attribute `room`.
  int64_t room_of(const Syntax& bounds, int64_t bytes) const {
    const int64_t largest = bytes > 4 ? INT64_MAX : INT32_MAX;
    int64_t room = kMostRoom;
    for (const Syntax& bound : std::span(bounds.children).subspan(1, 2)) {
      if (text(bound).find("huge(") != std::string::npos) return 0;
      room = std::min(room, largest - std::abs(std::max(scopes_.constant(bound, *scope_).value_or(0), -largest)));
    }
    return std::max<int64_t>(room, 0);
  }

  // Whether the counter's last value or step may be of another kind. `integer*8` is no standard Fortran anyway.
  bool mixes_kinds(const Syntax& bounds, const std::string& spelling) const {
    const Syntax& last = bounds.children[2];
    bool differs = spelling != "integer" && (last.children[0].kind != "Name" || bounds.children.size() > 3);
    for (const Syntax& part : std::span(bounds.children).subspan(2)) {
      walk(part, [&](const Syntax& name) {
        const Symbol* symbol = name.kind == "Name" ? scopes_.look_up(text(name), *scope_).symbol : nullptr;
        if (symbol == nullptr) return true;
        const std::string other = scopes_.type_of(text(name), symbol, *scope_).spelling;
        differs |= other.starts_with("integer") && other != spelling;
        return true;
      });
    }
    return differs && !spelling.starts_with("integer*");
  }

  void describe_count(const Syntax& bounds, Node& node) const {
    const std::string counter = text(bounds.children[0]);
    const Meaning meaning = scopes_.look_up(counter, *scope_);
    const TypeOf type = scopes_.type_of(counter, meaning.symbol, *scope_);
    const auto step = bounds.children.size() > 3 ? scopes_.constant(bounds.children[3], *scope_) : 1;
    if (node.children[0].name != "SgAssignOp" || node.children[0].children[0].name != "SgVarRefExp") {
      node.attributes["irregular"] = "a macro hides a part of its header";
    } else if ((type.scalar && !ir::is_integer(*type.scalar)) || step == 0) {
      node.attributes["irregular"] = "it does not count with integers";
    } else if (scopes_.bytes_of(type) < 4) {
      node.attributes["irregular"] = "its counter is not at least as wide as a default integer";
    } else {
      node.attributes["room"] = std::to_string(room_of(bounds, scopes_.bytes_of(type)));
      node.attributes["counter"] = counter;
      node.attributes["type"] = type.spelling;
      if (mixes_kinds(bounds, type.spelling)) node.attributes["mixed"] = "1";
      if (step) node.attributes["step"] = std::to_string(*step);
    }
    // A recipe may want these for new bounds.
    for (const std::string function : {"min", "max", "int"}) {
      if (function == "int" && !node.has("mixed")) continue;
      if (scopes_.look_up(function, *scope_).symbol != nullptr || variables_.contains(function))
        node.attributes["hides"] = function;
    }
  }

  void fill_loop(const Syntax& loop, Node& node) {
    const Syntax& head = content_of(loop.children[0]);
    const Syntax* tail = loop.children.size() > 2 ? &loop.children[2] : nullptr;
    const Syntax* bounds = bounds_of(loop);
    node.name = bounds != nullptr ? "SgFortranDo" : child(head, "Expr") != nullptr ? "SgWhileStmt" : kStatement;
    node.attributes["end"] = tail != nullptr ? "1" : "0";
    if (const Syntax* name = child(head, "Name")) node.attributes["slabel"] = text(*name);
    const uint64_t label = child(head, "Value") != nullptr ? child(head, "Value")->value : tail->value;
    if (label != 0) node.attributes["elabel"] = std::to_string(label);
    if (bounds == nullptr) {
      add_parts(head, node);
    } else {
      node.children = {assignment(named("SgVarRefExp", bounds->children[0]), bounds->children[1]),
                       expression(bounds->children[2])};
      const size_t end = node.children[1].end;
      node.children.push_back(bounds->children.size() > 3 ? expression(bounds->children[3])
                                                          : Node{"SgNullExpression", end, end});
      node.loop = loops_.size();
      loops_.push_back({&loop, scope_});
      describe_count(*bounds, node);
    }
    node.children.push_back(
        block("SgBasicBlock", std::span(loop.children).subspan(1, 1), &loop.children[0], tail, node));
  }

  // Statements with blocks between them.
  void fill_construct(const Syntax& construct, Node& node) {
    const std::span parts(construct.children);
    if (const Syntax* name = child(content_of(parts.back()), "Name")) node.attributes["slabel"] = text(*name);
    for (size_t index = 0; index + 1 < parts.size(); ++index) {
      const Syntax* condition = child(content_of(parts[index]), "Expr");
      if (parts[index].kind == "Statement" && construct.kind == "IfConstruct" && condition != nullptr) {
        node.children.push_back(wrapped("SgExprStatement", expression(*condition)));
      } else if (parts[index].kind == "Statement") {
        add_parts(parts[index], node);
      } else if (parts[index].kind == "Block") {
        const size_t first = parts[index - 1].kind == "Statement" ? index : index - 1;
        node.children.push_back(
            block("SgBasicBlock", parts.subspan(first, index + 1 - first), &parts[first - 1], &parts[index + 1], node));
      }
    }
  }

  Node statement(const Syntax& syntax) {
    const Syntax& content = content_of(syntax);
    Node node = places_.node(rose_name(content), syntax);
    if (node.name.empty()) node.name = kStatement;
    const Scope* outer = scope_;
    if (const Scope* inner = scopes_.opened_by(syntax)) scope_ = inner;
    if (is_program_unit(syntax)) {
      fill_unit(syntax, node);
    } else if (syntax.kind == "DoConstruct") {
      fill_loop(syntax, node);
    } else if (child(syntax, "Block") != nullptr) {
      fill_construct(syntax, node);
    } else {
      fill_simple(content, node);
    }
    scope_ = outer;
    if (places_.is_one_macro(syntax)) make_opaque(node, kStatement);
    settle_children(node, kStatement);
    const Syntax& first = syntax.kind == "Statement" || syntax.children.empty() ? syntax : syntax.children[0];
    if (first.kind == "Statement" && first.value != 0) node.attributes["label"] = std::to_string(first.value);
    if (node.name == kStatement) node.attributes["kind"] = content.kind;
    return node;
  }

  const ParseTree& tree_;
  const Places& places_;
  const Scopes& scopes_;
  bool is_fixed_;
  const Scope* scope_ = nullptr;
  std::set<std::string> variables_;  // that are assigned anywhere, and so may be declared implicitly
  std::vector<Loop> loops_;
};

}  // namespace

Nodes nodes_of(const ParseTree& tree, const Places& places, const Scopes& scopes, bool is_fixed) {
  return Converter(tree, places, scopes, is_fixed).convert();
}

}  // namespace clocl::frontends::fortran
