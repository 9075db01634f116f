#include "offloader/frontends/c/tree/nodes.h"

#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include "offloader/frontends/operators.h"

namespace clocl::frontends::c {
namespace {

using clang::Expr;
using clang::Stmt;
using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

constexpr const char* kOpaqueExpression = "SgExpression";
constexpr const char* kOpaqueStatement = "SgStatement";

const char* statement_name(const Stmt& stmt) {
  static const std::map<Stmt::StmtClass, const char*> kNames = {
      {Stmt::IfStmtClass, "SgIfStmt"},           {Stmt::WhileStmtClass, "SgWhileStmt"},
      {Stmt::DoStmtClass, "SgDoWhileStmt"},      {Stmt::SwitchStmtClass, "SgSwitchStatement"},
      {Stmt::CaseStmtClass, "SgCaseOptionStmt"}, {Stmt::DefaultStmtClass, "SgDefaultOptionStmt"},
      {Stmt::BreakStmtClass, "SgBreakStmt"},     {Stmt::ContinueStmtClass, "SgContinueStmt"},
      {Stmt::ReturnStmtClass, "SgReturnStmt"},   {Stmt::GotoStmtClass, "SgGotoStatement"},
      {Stmt::NullStmtClass, "SgNullStatement"},  {Stmt::LabelStmtClass, "SgLabelStatement"},
      {Stmt::GCCAsmStmtClass, "SgAsmStmt"}};
  const auto found = kNames.find(stmt.getStmtClass());
  return found == kNames.end() ? kOpaqueStatement : found->second;
}

bool ends_with_semicolon(const Stmt& stmt) {
  return llvm::isa<Expr, clang::DoStmt, clang::BreakStmt, clang::ContinueStmt, clang::ReturnStmt, clang::GotoStmt,
                   clang::IndirectGotoStmt, clang::AsmStmt>(stmt);
}

// `for (counter = first; counter < limit; counter += step)` and its like.
struct ForHeader {
  const clang::VarDecl* counter = nullptr;
  const Expr* first = nullptr;
  const clang::BinaryOperator* test = nullptr;
  const Expr* step = nullptr;  // null for ++ and --
  bool subtracts = false;
};

bool read_increment(const Expr* increment, ForHeader& header) {
  const auto is_counter = [&](const Expr* expr) { return variable_named_by(expr) == header.counter; };
  if (const auto* unary = dyn_cast_or_null<clang::UnaryOperator>(increment)) {
    header.subtracts = unary->isDecrementOp();
    return unary->isIncrementDecrementOp() && is_counter(unary->getSubExpr());
  }
  const auto* sum = dyn_cast_or_null<clang::BinaryOperator>(increment);
  if (sum == nullptr || !sum->isAssignmentOp() || !is_counter(sum->getLHS())) return false;
  if (sum->getOpcode() == clang::BO_Assign) {
    sum = dyn_cast<clang::BinaryOperator>(sum->getRHS()->IgnoreParenImpCasts());
    if (sum == nullptr || !sum->isAdditiveOp() || !is_counter(sum->getLHS())) return false;
  } else if (sum->getOpcode() != clang::BO_AddAssign && sum->getOpcode() != clang::BO_SubAssign) {
    return false;
  }
  header.step = sum->getRHS();
  header.subtracts = sum->getOpcode() == clang::BO_Sub || sum->getOpcode() == clang::BO_SubAssign;
  return true;
}

std::optional<ForHeader> read_header(const clang::ForStmt& loop) {
  ForHeader header{.test = dyn_cast_or_null<clang::BinaryOperator>(loop.getCond())};
  if (const auto* declaration = dyn_cast_or_null<clang::DeclStmt>(loop.getInit())) {
    if (declaration->isSingleDecl()) header.counter = dyn_cast<clang::VarDecl>(declaration->getSingleDecl());
    if (header.counter != nullptr) header.first = header.counter->getInit();
  } else if (const auto* start = dyn_cast_or_null<clang::BinaryOperator>(loop.getInit())) {
    if (start->getOpcode() == clang::BO_Assign) header.counter = variable_named_by(start->getLHS());
    header.first = start->getRHS();
  }
  const bool counts = header.counter != nullptr && header.first != nullptr && header.test != nullptr &&
                      header.test->isRelationalOp() && variable_named_by(header.test->getLHS()) == header.counter &&
                      read_increment(loop.getInc(), header);
  return counts ? std::optional(header) : std::nullopt;
}

class Converter {
 public:
  explicit Converter(const clang::ASTContext& unit)
      : unit_(unit), files_(unit.getSourceManager()), text_(files_.getBufferData(files_.getMainFileID())) {}

  Nodes convert() {
    Node global{"SgGlobal", 0, text_.size()};
    for (const clang::Decl* declaration : unit_.getTranslationUnitDecl()->decls()) {
      Node node = placed("SgDeclarationStatement", declaration->getSourceRange());
      if (node.begin == kNowhere) continue;
      const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
      if (function != nullptr) node.name = "SgFunctionDeclaration", node.attributes["name"] = function->getName();
      if (llvm::isa<clang::TypedefDecl>(declaration)) node.name = "SgTypedefDeclaration";
      if (llvm::isa<clang::TagDecl>(declaration)) node.name = "SgClassDeclaration";
      if (function != nullptr && function->doesThisDeclarationHaveABody()) {
        node.attributes["definition"] = "1";
        node.children.push_back(around("SgFunctionDefinition", statement(*function->getBody())));
      } else {
        take_semicolon(node);
      }
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) {
        node.name = "SgVariableDeclaration";
        node.children.push_back(declarator(*variable));
      }
      // `struct s {...} a, b;` is three declarations with one start.
      if (!global.children.empty() && node.begin < global.children.back().end) {
        Node& earlier = global.children.back();
        node.begin = std::min(node.begin, earlier.begin);
        node.end = std::max(node.end, earlier.end);
        node.children.insert(node.children.begin(), earlier.children.begin(), earlier.children.end());
        global.children.pop_back();
      }
      global.children.push_back(settled(std::move(node), kOpaqueStatement));
    }
    return {settled(std::move(global), kOpaqueStatement), std::move(loops_)};
  }

 private:
  static Node settled(Node node, const char* opaque_name) {
    settle_children(node, opaque_name);
    return node;
  }

  static Node around(const char* name, Node child) {
    Node node{name, child.begin, child.end};
    node.children.push_back(std::move(child));
    return node;
  }

  // Over the whole of any macro that the range starts or ends in.
  Node placed(std::string name, clang::SourceRange range) const {
    if (range.isInvalid()) return {std::move(name), kNowhere, kNowhere};
    const clang::SourceLocation last = files_.getExpansionRange(range.getEnd()).getEnd();
    const auto [first_file, begin] = files_.getDecomposedExpansionLoc(range.getBegin());
    const auto [last_file, end] = files_.getDecomposedLoc(last);
    if (first_file != files_.getMainFileID() || last_file != first_file) return {std::move(name), kNowhere, kNowhere};
    return {std::move(name), begin, end + clang::Lexer::MeasureTokenLength(last, files_, unit_.getLangOpts())};
  }

  bool is_one_macro(const Stmt& stmt) const {
    return stmt.getBeginLoc().isMacroID() && stmt.getEndLoc().isMacroID() &&
           files_.getExpansionLoc(stmt.getBeginLoc()) == files_.getExpansionLoc(stmt.getEndLoc());
  }

  // The end of the next token if it is of this kind, and otherwise `offset`.
  size_t past(size_t offset, clang::tok::TokenKind kind) const {
    if (offset == kNowhere) return offset;
    clang::Lexer lexer(files_.getLocForStartOfFile(files_.getMainFileID()), unit_.getLangOpts(), text_.begin(),
                       text_.begin() + offset, text_.end());
    clang::Token token;
    lexer.LexFromRawLexer(token);
    return token.is(kind) ? files_.getFileOffset(token.getEndLoc()) : offset;
  }

  void take_semicolon(Node& node) const { node.end = past(node.end, clang::tok::semi); }

  void name_operation(const Expr& expr, Node& node) const {
    const auto spelled = [&] { return text_.slice(node.begin, node.end).str(); };
    const auto named = [&](llvm::StringRef symbol, Operator::Form form) {
      if (const Operator* found = find_operator(kCOperators, symbol, form)) node.name = found->name;
    };
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(&expr)) {
      named(binary->getOpcodeStr(), Operator::Form::Binary);
    } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(&expr)) {
      named(clang::UnaryOperator::getOpcodeStr(unary->getOpcode()), Operator::Form::Prefix);
      if (unary->isPostfix()) node.attributes["mode"] = "1";
    } else if (const auto* name = dyn_cast<clang::DeclRefExpr>(&expr)) {
      node.name = llvm::isa<clang::FunctionDecl>(name->getDecl()) ? "SgFunctionRefExp" : "SgVarRefExp";
      node.attributes["name"] = name->getDecl()->getName();
      const clang::QualType type = name->getType();
      const clang::QualType target = type->isArrayType() ? unit_.getBaseElementType(type) : type->getPointeeType();
      if (!target.isNull() && !target.isConstQualified()) node.attributes["pointer"] = "1";
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(&expr)) {
      node.name = member->isArrow() ? "SgArrowExp" : "SgDotExp";
      node.children.push_back(placed("SgMemberRefExp", member->getMemberLoc()));
      node.children.back().attributes["name"] = member->getMemberDecl()->getName();
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&expr)) {
      node.name = "SgFunctionCallExp";
      Node arguments{"SgExprListExp", past(node.children[0].end, clang::tok::l_paren),
                     placed("", call->getRParenLoc()).begin};
      std::move(node.children.begin() + 1, node.children.end(), std::back_inserter(arguments.children));
      node.children.resize(1);
      node.children.push_back(settled(std::move(arguments), kOpaqueExpression));
    } else if (llvm::isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::StringLiteral>(expr)) {
      const clang::QualType type = expr.getType();
      node.name = type->isIntegerType()   ? "SgIntVal"
                  : type->isArrayType()   ? "SgStringVal"
                  : type == unit_.FloatTy ? "SgFloatVal"
                                          : "SgDoubleVal";
      node.attributes["value"] = spelled();
    } else if (llvm::isa<clang::ArraySubscriptExpr>(expr)) {
      node.name = "SgPntrArrRefExp";
    } else if (llvm::isa<clang::ConditionalOperator>(expr)) {
      node.name = "SgConditionalExp";
    } else if (llvm::isa<clang::CStyleCastExpr>(expr)) {
      node.name = "SgCastExp";
    } else if (llvm::isa<clang::UnaryExprOrTypeTraitExpr>(expr)) {
      make_opaque(node, "SgSizeOfOp");
    }
  }

  Node expression(const Expr& written) {
    const Expr& outer = *written.IgnoreImpCasts();
    const Expr& expr = *outer.IgnoreParenImpCasts();
    Node node = placed(kOpaqueExpression, outer.getSourceRange());
    if (const auto* list = dyn_cast<clang::InitListExpr>(&expr); list != nullptr && !list->isSyntacticForm()) {
      return expression(*list->getSyntacticForm());
    }
    for (const Stmt* child : expr.children()) {
      const auto* operand = dyn_cast_or_null<Expr>(child);
      if (child != nullptr) node.children.push_back(operand != nullptr ? expression(*operand) : statement(*child));
    }
    name_operation(expr, node);
    if (is_one_macro(expr)) make_opaque(node, kOpaqueExpression);
    settle_children(node, kOpaqueExpression);
    if (node.name == kOpaqueExpression && expr.HasSideEffects(unit_)) node.attributes["effects"] = "1";
    if (llvm::isa<clang::ParenExpr>(outer)) {
      node.attributes["paren"] = "1";
    } else if (node.name == kOpaqueExpression &&
               llvm::isa<clang::BinaryOperator, clang::UnaryOperator, clang::AbstractConditionalOperator>(expr)) {
      node.attributes["loose"] = "1";
    }
    return node;
  }

  Node declarator(const clang::VarDecl& variable) {
    Node node = placed("SgInitializedName", {variable.getLocation(), variable.getEndLoc()});
    node.attributes["name"] = variable.getName();
    if (variable.isStaticLocal()) node.attributes["static"] = "1";
    for (clang::QualType type = variable.getType(); type->isVariablyModifiedType();) {
      const auto* sized = unit_.getAsVariableArrayType(type);
      if (sized != nullptr && sized->getSizeExpr() != nullptr) {
        node.hidden_names.merge(names_in(expression(*sized->getSizeExpr())));
      }
      type = type->isArrayType() ? unit_.getAsArrayType(type)->getElementType() : type->getPointeeType();
      if (type.isNull()) break;
    }
    if (variable.hasInit()) node.children.push_back(around("SgAssignInitializer", expression(*variable.getInit())));
    return settled(std::move(node), kOpaqueExpression);
  }

  // Always a block, so that it can take pragmas and further statements.
  Node body(const Stmt& stmt, clang::SourceLocation token_before) {
    Node inner = statement(stmt);
    const size_t begin = placed("", token_before).end;
    const size_t brace = past(begin, clang::tok::l_brace);
    if (inner.is_list() && brace == inner.begin + 1) return inner;
    Node block = around("SgBasicBlock", std::move(inner));
    block.begin = begin;
    block.attributes["braces"] = "0";
    return settled(std::move(block), kOpaqueStatement);
  }

  // Whether `counter + step` would not have the counter's type. A literal is written anew.
  bool widens(const Expr& step, clang::QualType counter) const {
    const uint64_t bits = unit_.getTypeSize(step.getType()), counter_bits = unit_.getTypeSize(counter);
    const bool loses_sign = step.getType()->isUnsignedIntegerType() && counter->isSignedIntegerType();
    return !(llvm::isa<clang::IntegerLiteral>(step) && !step.getBeginLoc().isMacroID()) &&
           (bits > counter_bits || (bits == counter_bits && loses_sign));
  }

  // As the attribute `room`.
  int64_t room_of(const ForHeader& header) const {
    constexpr unsigned kEnoughBits = 256;
    const auto wide = [](const llvm::APSInt& number) { return llvm::APSInt(number.extend(kEnoughBits), false); };
    const clang::QualType type = header.counter->getType();
    const auto extreme = header.subtracts ? llvm::APSInt::getMinValue : llvm::APSInt::getMaxValue;
    const llvm::APSInt end = wide(extreme(unit_.getTypeSize(type), type->isUnsignedIntegerType()));
    llvm::APSInt room = wide(llvm::APSInt::get(kMostRoom));
    for (const Expr* bound : std::array<const Expr*, 2>{header.first, header.test->getRHS()}) {
      if (const auto value = bound->getIntegerConstantExpr(unit_))
        room = std::min(room, header.subtracts ? wide(*value) - end : end - wide(*value));
    }
    return room.isNegative() ? 0 : room.getExtValue();
  }

  std::string irregularity(const clang::ForStmt& loop, const ForHeader& header) const {
    const clang::QualType type = header.counter->getType();
    const auto is_integer = [](const Expr* expr) {
      return expr == nullptr || expr->IgnoreParenImpCasts()->getType()->isIntegerType();
    };
    if (!type->isIntegerType() || type->isEnumeralType() || unit_.getTypeSize(type) < unit_.getTypeSize(unit_.IntTy) ||
        !is_integer(header.first) || !is_integer(header.test->getRHS()) || !is_integer(header.step)) {
      return "its counter and bounds are not all integers, at least as wide as `int`";
    }
    if (header.step != nullptr && widens(*header.step->IgnoreParenImpCasts(), type)) {
      return "its step has a wider type than its counter, or no sign where that has one";
    }
    if (!header.counter->hasLocalStorage()) return "its counter is no local variable";
    const bool ascends = header.test->getOpcode() == clang::BO_LT || header.test->getOpcode() == clang::BO_LE;
    if (ascends == header.subtracts) return "it steps away from its limit";
    if (!ascends && header.test->getLHS()->getType()->isUnsignedIntegerType()) {
      return "it counts down without a sign, and could wrap around";
    }
    const bool has_effects = std::ranges::any_of(std::array<const Expr*, 3>{header.first, header.test, header.step},
                                                 [&](const Expr* part) { return part && part->HasSideEffects(unit_); });
    if (has_effects) return "its bounds call a function or change a variable";
    const bool hidden = is_one_macro(*loop.getInit()) || is_one_macro(*loop.getCond()) || is_one_macro(*loop.getInc());
    return hidden ? "a macro hides a part of its header" : "";
  }

  void describe_count(const clang::ForStmt& loop, Node& node) const {
    const auto header = read_header(loop);
    std::string reason = header ? irregularity(loop, *header) : "it is not of the form `for (i = a; i < b; i += c)`";
    const auto is_opaque = [](const Node& part) { return !part.hidden_names.empty() && part.has("loose"); };
    if (reason.empty() && (is_opaque(node.children[1].children[0]) || is_opaque(node.children[2]))) {
      reason = "a macro in its header lacks parentheses";
    }
    if (reason.empty()) {
      const auto step = header->step != nullptr ? header->step->getIntegerConstantExpr(unit_) : llvm::APSInt::get(1);
      if (step)
        node.attributes["step"] = std::to_string(header->subtracts ? -step->getExtValue() : step->getExtValue());
      if (step && !step->isStrictlyPositive()) reason = "it steps away from its limit";
    }
    if (!reason.empty()) return void(node.attributes["irregular"] = reason);
    node.attributes["counter"] = header->counter->getName();
    node.attributes["type"] = header->counter->getType().getUnqualifiedType().getAsString(unit_.getPrintingPolicy());
    node.attributes["test"] = header->test->getOpcodeStr();
    node.attributes["room"] = std::to_string(room_of(*header));
    if (!unit_.getLangOpts().C99) node.attributes["c89"] = "1";
  }

  void fill_for(const clang::ForStmt& loop, Node& node) {
    size_t cursor = placed("", loop.getLParenLoc()).end;
    const auto clause = [&](const Stmt* part) {
      const auto* expr = dyn_cast_or_null<Expr>(part);
      Node made = part == nullptr   ? Node{"SgNullExpression", cursor, cursor}
                  : expr != nullptr ? expression(*expr)
                                    : statement(*part);
      if (part != nullptr && expr == nullptr && !is_one_macro(*part)) --made.end;  // a declaration's semicolon
      cursor = past(made.end, clang::tok::semi);
      return made;
    };
    Node start = clause(loop.getInit());
    if (!llvm::isa_and_nonnull<clang::DeclStmt>(loop.getInit())) start = around("SgExprStatement", std::move(start));
    node.name = "SgForStatement";
    node.children.push_back(around("SgForInitStatement", std::move(start)));
    node.children.push_back(around("SgExprStatement", clause(loop.getCond())));
    node.children.push_back(clause(loop.getInc()));
    node.children.push_back(body(*loop.getBody(), loop.getRParenLoc()));
    node.loop = loops_.size();
    loops_.push_back(&loop);
    describe_count(loop, node);
  }

  // A label stands before its statement in a list, so that the statement can be replaced alone.
  void append(const Stmt& stmt, Node& list) {
    const auto* label = dyn_cast<clang::LabelStmt>(&stmt);
    const auto* option = dyn_cast<clang::SwitchCase>(&stmt);
    if (label == nullptr && option == nullptr) return list.children.push_back(statement(stmt));
    Node mark =
        placed(statement_name(stmt), {stmt.getBeginLoc(), label ? label->getIdentLoc() : option->getColonLoc()});
    if (label != nullptr) mark.end = past(mark.end, clang::tok::colon);
    list.children.push_back(std::move(mark));
    append(label != nullptr ? *label->getSubStmt() : *option->getSubStmt(), list);
  }

  void fill(const Stmt& stmt, Node& node) {
    const auto condition = [&](const Expr* test) {
      node.children.push_back(around("SgExprStatement", expression(*test)));
    };
    if (const auto* expr = dyn_cast<Expr>(&stmt)) {
      node = around("SgExprStatement", expression(*expr));
    } else if (const auto* list = dyn_cast<clang::CompoundStmt>(&stmt)) {
      node.name = "SgBasicBlock";
      for (const Stmt* child : list->body()) append(*child, node);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
      node.name = "SgVariableDeclaration";
      for (const clang::Decl* declaration : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration))
          node.children.push_back(declarator(*variable));
      }
    } else if (const auto* loop = dyn_cast<clang::ForStmt>(&stmt)) {
      fill_for(*loop, node);
    } else if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
      condition(branch->getCond());
      node.children.push_back(body(*branch->getThen(), branch->getRParenLoc()));
      if (branch->getElse() != nullptr) node.children.push_back(body(*branch->getElse(), branch->getElseLoc()));
    } else if (const auto* guarded = dyn_cast<clang::WhileStmt>(&stmt)) {
      condition(guarded->getCond());
      node.children.push_back(body(*guarded->getBody(), guarded->getRParenLoc()));
    } else if (const auto* repeated = dyn_cast<clang::DoStmt>(&stmt)) {
      node.children.push_back(body(*repeated->getBody(), repeated->getDoLoc()));
      condition(repeated->getCond());
    } else {
      for (const Stmt* child : stmt.children()) {
        const auto* operand = dyn_cast_or_null<Expr>(child);
        const bool is_part = operand != nullptr && !llvm::isa<clang::LabelStmt, clang::SwitchCase>(stmt);
        if (child != nullptr) node.children.push_back(is_part ? expression(*operand) : statement(*child));
      }
    }
  }

  Node statement(const Stmt& stmt) {
    if (const auto* hinted = dyn_cast<clang::AttributedStmt>(&stmt)) return statement(*hinted->getSubStmt());
    Node node = placed(statement_name(stmt), stmt.getSourceRange());
    fill(stmt, node);
    if (ends_with_semicolon(stmt)) take_semicolon(node);
    if (!node.children.empty() && node.children.back().end != kNowhere) {
      node.end = std::max(node.end, node.children.back().end);
    }
    const bool has_own_braces = stmt.getBeginLoc().isFileID() && stmt.getEndLoc().isFileID();
    if (is_one_macro(stmt) || (node.is_list() && !has_own_braces)) {
      node.hidden_names = names_in(node);
      node.children.clear();
      make_opaque(node, kOpaqueStatement);
    } else if (stmt.getBeginLoc().isMacroID() && !llvm::isa<Expr, clang::DeclStmt>(stmt)) {
      make_opaque(node, kOpaqueStatement);
    }
    return settled(std::move(node), kOpaqueStatement);
  }

  const clang::ASTContext& unit_;
  const clang::SourceManager& files_;
  llvm::StringRef text_;
  std::vector<const Stmt*> loops_;
};

}  // namespace

Nodes nodes_of(const clang::ASTContext& unit) { return Converter(unit).convert(); }

void visit_all(const clang::Stmt* stmt, const std::function<void(const clang::Stmt&)>& visit) {
  if (stmt == nullptr) return;
  visit(*stmt);
  for (const clang::Stmt* child : stmt->children()) visit_all(child, visit);
}

const clang::VarDecl* variable_named_by(const clang::Expr* expr) {
  const auto* name = expr != nullptr ? llvm::dyn_cast<clang::DeclRefExpr>(expr->IgnoreParenImpCasts()) : nullptr;
  const auto* variable = name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable != nullptr ? variable->getCanonicalDecl() : nullptr;
}

}  // namespace clocl::frontends::c
