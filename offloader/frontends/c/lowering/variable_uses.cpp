#include "offloader/frontends/c/lowering/variable_uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "offloader/frontends/c/lowering/source_map.h"

namespace clocl::frontends::c::lowering {

void VariableUses::Span::add(int position) {
  first = std::min(first, position);
  last = std::max(last, position);
}

VariableUses::VariableUses(const clang::FunctionDecl& function) : function_(function) {
  for (const clang::ParmVarDecl* parameter : function.parameters()) declare(*parameter);
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
    for (const clang::CXXCtorInitializer* initializer : constructor->inits())
      visit(initializer->getInit(), Use::Escape);
  }
  visit(function.getBody(), Use::Discard);
  if (!opaque_) read_graph();
}

void VariableUses::declare(const clang::Decl& declaration) {
  if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(&declaration);
      named != nullptr && named->getIdentifier() != nullptr) {
    names_.insert(named->getName());
  }
  if (const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(&declaration)) {
    for (const clang::Decl* constant : enumeration->enumerators()) declare(*constant);
  }
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  if (variable == nullptr) return;
  variables_[variable].declared = position_;
  if (variable->hasAttr<clang::CleanupAttr>() ||
      variable->needsDestruction(variable->getASTContext()) != clang::QualType::DK_none ||
      llvm::isa<clang::DecompositionDecl>(variable)) {
    variables_[variable].escapes.add(position_);
    variables_[variable].mentions.add(position_);
  }
}

void VariableUses::mention(const clang::DeclRefExpr& name, Use use) {
  const auto* declaration = llvm::dyn_cast<clang::VarDecl>(name.getDecl());
  if (declaration == nullptr || !declaration->isLocalVarDeclOrParm()) return;
  Variable& variable = variables_[declaration];
  variable.mentions.add(position_);
  if (use == Use::Escape) variable.escapes.add(position_);
  variable.changes |= use > Use::Read;
  if (use == Use::Discard || use == Use::StorePart) return;
  const clang::Stmt* moment = use == Use::Store ? assignment_ : &name;
  if (events_.emplace(moment, Event{declaration, use != Use::Store}).second) ++variable.events;
}

// The bounds in a type are not among an expression's children.
void VariableUses::visit_array_bounds(clang::QualType type) {
  while (!type.isNull() && type->isVariablyModifiedType()) {
    const clang::ArrayType* array = type->getAsArrayTypeUnsafe();
    if (const auto* variable = llvm::dyn_cast_or_null<clang::VariableArrayType>(array))
      visit(variable->getSizeExpr(), Use::Read);
    type = array != nullptr ? array->getElementType() : type->getPointeeType();
  }
}

// `use` is what the surroundings do with the object, if the expression is an lvalue. False if its children remain.
bool VariableUses::visit_expression(const clang::Expr& expr, Use use) {
  const Use on_part = use == Use::Store ? Use::StorePart : use;
  const auto passed_on = [&](Use own) { return expr.isGLValue() && use > Use::Read ? Use::Escape : own; };
  if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&expr)) {
    mention(*name, use);
  } else if (llvm::isa<clang::ParenExpr, clang::FullExpr>(expr)) {
    visit(*expr.child_begin(), use);
  } else if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(&expr)) {
    const clang::CastKind kind = cast->getCastKind();
    if (llvm::isa<clang::ExplicitCastExpr>(cast)) visit_array_bounds(cast->getType());
    visit(cast->getSubExpr(), kind == clang::CK_LValueToRValue ? Use::Read
                              : kind == clang::CK_ToVoid       ? Use::Discard
                              : kind == clang::CK_NoOp         ? on_part
                                                               : Use::Escape);
  } else if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(&expr)) {
    const auto* decay = llvm::dyn_cast<clang::ImplicitCastExpr>(element->getBase());
    if (decay == nullptr || decay->getCastKind() != clang::CK_ArrayToPointerDecay) return false;
    visit(decay->getSubExpr(), on_part);
    visit(element->getIdx(), Use::Read);
  } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&expr)) {
    const auto* field = llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl());
    if (field == nullptr) return false;
    visit(member->getBase(), field->getType()->isReferenceType() ? Use::Read : on_part);
  } else if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&expr)) {
    if (!binary->isAssignmentOp() && !binary->isCommaOp()) return false;
    visit(binary->getRHS(), binary->isCommaOp() ? on_part : Use::Read);
    assignment_ = binary;
    visit(binary->getLHS(),
          binary->isCommaOp() ? Use::Discard : passed_on(binary->isCompoundAssignmentOp() ? Use::Update : Use::Store));
  } else if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&expr);
             unary != nullptr && unary->isIncrementDecrementOp()) {
    visit(unary->getSubExpr(), passed_on(Use::Update));
  } else if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(&expr)) {
    for (const clang::Stmt* part : choice->children()) visit(part, on_part);
  } else if (const auto* size = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expr)) {
    if (size->isArgumentType()) visit_array_bounds(size->getArgumentType());
    return !size->getTypeOfArgument()->isVariablyModifiedType();
  } else if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(&expr)) {
    for (const clang::Expr* capture : lambda->capture_inits()) visit(capture, Use::Escape);
  } else if (const auto* copy = llvm::dyn_cast<clang::CXXConstructExpr>(&expr);
             copy != nullptr && copy->getConstructor()->isTrivial()) {
    for (const clang::Expr* source : copy->arguments()) visit(source, Use::Read);
  } else {
    return false;
  }
  return true;
}

void VariableUses::visit(const clang::Stmt* stmt, Use use) {
  if (stmt == nullptr) return;
  const int begin = ++position_;
  if (const auto* expr = llvm::dyn_cast<clang::Expr>(stmt); expr != nullptr && visit_expression(*expr, use)) return;
  opaque_ |= llvm::isa<clang::CXXTryStmt, clang::IndirectGotoStmt, clang::AsmStmt, clang::CoroutineBodyStmt>(stmt);
  if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(stmt)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      declare(*declaration);
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
      if (variable != nullptr && !variable->getType()->isArrayType()) visit_array_bounds(variable->getType());
    }
  } else if (const auto* label = llvm::dyn_cast<clang::LabelStmt>(stmt)) {
    labels_[label->getDecl()].first = begin;
  } else if (const auto* jump = llvm::dyn_cast<clang::GotoStmt>(stmt)) {
    labels_[jump->getLabel()].second.add(begin);
  } else if (const auto* address = llvm::dyn_cast<clang::AddrLabelExpr>(stmt)) {
    labels_[address->getLabel()].second.add(0);
  }
  const bool binds = llvm::isa<clang::Expr, clang::DeclStmt, clang::ReturnStmt, clang::AsmStmt>(stmt);
  for (const clang::Stmt* child : stmt->children()) visit(child, binds ? Use::Escape : Use::Discard);
  if (loop_body(*stmt) != nullptr) loops_[stmt] = {begin, position_};
}

void VariableUses::read_graph() {
  clang::CFG::BuildOptions options;
  options.PruneTriviallyFalseEdges = false;
  options.AddInitializers = true;
  options.setAllAlwaysAdd();
  graph_ = clang::CFG::buildCFG(&function_, function_.getBody(), &function_.getASTContext(), options);
  if (!graph_) return;
  blocks_.resize(graph_->getNumBlockIDs());
  for (const clang::CFGBlock* block : *graph_) {
    blocks_[block->getBlockID()] = block;
    if (loops_.contains(block->getTerminatorStmt()) && block->succ_size() == 2) {
      exits_[block->getTerminatorStmt()] = *(block->succ_begin() + 1);
    }
    for (const clang::CFGElement& element : *block) {
      const auto statement = element.getAs<clang::CFGStmt>();
      if (!statement) continue;
      if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement->getStmt())) {
        const auto variable = variables_.find(llvm::dyn_cast<clang::VarDecl>(*declaration->decl_begin()));
        if (variable != variables_.end()) variable->second.read_first.emplace(block->getBlockID(), false);
      }
      const auto event = events_.find(statement->getStmt());
      if (event == events_.end()) continue;
      Variable& variable = variables_[event->second.variable];
      variable.read_first.emplace(block->getBlockID(), event->second.reads);
      if (!std::exchange(event->second.shown, true)) --variable.events;
    }
  }
}

bool VariableUses::escapes(const clang::VarDecl& variable, const clang::Stmt* except) const {
  const auto found = variables_.find(&variable);
  if (found == variables_.end() || found->second.declared < 0) return true;
  return !(except != nullptr ? loops_.at(except) : Span{}).holds(found->second.escapes);
}

bool VariableUses::is_read_after(const clang::VarDecl& declaration, const clang::Stmt& loop) {
  Variable& variable = variables_[&declaration];
  const clang::CFGBlock* exit = exits_[&loop];
  if (exit == nullptr || variable.events != 0) return true;
  if (variable.live_in.empty()) {
    variable.live_in.resize(blocks_.size());
    std::vector<const clang::CFGBlock*> pending;
    for (const auto& [block, reads] : variable.read_first) {
      if (reads) pending.push_back(blocks_[block]);
      variable.live_in[block] = reads;
    }
    while (!pending.empty()) {
      const clang::CFGBlock* block = pending.back();
      pending.pop_back();
      for (const clang::CFGBlock* before : block->preds()) {
        if (before == nullptr || variable.live_in[before->getBlockID()] ||
            variable.read_first.contains(before->getBlockID()))
          continue;
        variable.live_in.set(before->getBlockID());
        pending.push_back(before);
      }
    }
  }
  return variable.live_in[exit->getBlockID()];
}

bool VariableUses::is_mentioned_outside(const clang::VarDecl& variable, const clang::Stmt& loop) const {
  const auto found = variables_.find(&variable);
  return found == variables_.end() || !loops_.at(&loop).holds(found->second.mentions);
}

bool VariableUses::is_constant(const clang::VarDecl& variable) const {
  return !escapes(variable, nullptr) && !variables_.at(&variable).changes;
}

bool VariableUses::is_declared_in(const clang::VarDecl& variable, const clang::Stmt& loop) const {
  const auto found = variables_.find(&variable);
  return found != variables_.end() && found->second.declared >= loops_.at(&loop).first &&
         found->second.declared <= loops_.at(&loop).last;
}

bool VariableUses::is_jumped_into(const clang::Stmt& loop) const {
  const Span& span = loops_.at(&loop);
  return std::ranges::any_of(labels_, [&](const auto& label) {
    const auto& [position, jumps] = label.second;
    return span.holds({position, position}) && !span.holds(jumps);
  });
}

}  // namespace clocl::frontends::c::lowering
