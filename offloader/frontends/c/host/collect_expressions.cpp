#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>

#include "offloader/frontends/c/host/collector.h"

namespace clocl::frontends::c::host {

using llvm::dyn_cast;
using llvm::isa;

namespace {

Places merged(Places first, const Places& second) {
  first.insert(second.begin(), second.end());
  return first;
}

// The expression that stands behind a node which has no meaning of its own.
const clang::Expr* behind(const clang::Expr* expression) {
  if (const auto* full = dyn_cast<clang::FullExpr>(expression)) return full->getSubExpr();
  if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(expression)) return argument->getExpr();
  if (const auto* member = dyn_cast<clang::CXXDefaultInitExpr>(expression)) return member->getExpr();
  if (const auto* opaque = dyn_cast<clang::OpaqueValueExpr>(expression)) return opaque->getSourceExpr();
  if (const auto* argument = dyn_cast<clang::SubstNonTypeTemplateParmExpr>(expression)) {
    return argument->getReplacement();
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(expression)) {
    if (list->getNumInits() == 1 && (list->isGLValue() || list->getType()->isScalarType()) &&
        !list->getType()->isAnyComplexType()) {
      return list->getInit(0);
    }
  }
  return nullptr;
}

bool copies_in_capture(const clang::FunctionDecl* function, const clang::ValueDecl& variable) {
  if (function == nullptr || !clang::isLambdaCallOperator(function)) return false;
  const clang::CXXRecordDecl& closure = *llvm::cast<clang::CXXMethodDecl>(function)->getParent();
  for (const clang::LambdaCapture& capture : closure.captures()) {
    if (capture.capturesVariable() && capture.getCapturedVar() == &variable) {
      return capture.getCaptureKind() == clang::LCK_ByCopy;
    }
  }
  return false;
}

}  // namespace

Places Collector::evaluate(const clang::Expr* expression) {
  if (expression == nullptr) return {};
  expression = expression->IgnoreParens();
  if (const clang::Expr* inner = behind(expression)) return evaluate(inner);
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(expression)) return evaluate_name(*name->getDecl());
  if (const auto* cast = dyn_cast<clang::CastExpr>(expression)) return evaluate_cast(*cast);
  if (const auto* member = dyn_cast<clang::MemberExpr>(expression)) return evaluate_member(*member);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression)) return evaluate_unary(*unary);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expression)) return evaluate_binary(*binary);
  if (const auto* call = dyn_cast<clang::CallExpr>(expression)) return evaluate_call(*call);
  if (const auto* allocation = dyn_cast<clang::CXXNewExpr>(expression)) return evaluate_new(*allocation);
  if (const auto* lambda = dyn_cast<clang::LambdaExpr>(expression)) return evaluate_lambda(*lambda);
  if (isa<clang::CXXThisExpr>(expression)) return self();
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(expression)) {
    return shift(evaluate(subscript->getBase()), *subscript->getIdx(), false);
  }
  if (const auto* choice = dyn_cast<clang::AbstractConditionalOperator>(expression)) {
    evaluate(choice->getCond());
    Places first = evaluate(choice->getTrueExpr());
    return merged(std::move(first), evaluate(choice->getFalseExpr()));
  }
  return evaluate_other(*expression);
}

Places Collector::evaluate_other(const clang::Expr& expression) {
  const Places temporary = places_at(Place::Root::Temporary);
  const Places unknown = places_at(Place::Root::Unknown);
  const clang::QualType type = expression.getType();
  if (isa<clang::StringLiteral, clang::PredefinedExpr, clang::SourceLocExpr, clang::CXXTypeidExpr>(expression)) {
    for (const clang::Stmt* child : expression.children()) visit(child);
    return temporary;
  }
  if (isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr, clang::CXXNoexceptExpr>(expression)) return {};
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expression)) {
    visit_array_sizes(size->getTypeOfArgument());
    if (!size->isArgumentType() && size->getTypeOfArgument()->isVariableArrayType()) visit(size->getArgumentExpr());
    return {};
  }
  if (const auto* construction = dyn_cast<clang::CXXConstructExpr>(&expression)) {
    construct(temporary, *construction);
    return {};
  }
  if (const auto* inherited = dyn_cast<clang::CXXInheritedCtorInitExpr>(&expression)) {
    const clang::CXXConstructorDecl& constructor = *inherited->getConstructor();
    invoke(constructor, {.self = self(), .arguments = std::vector(constructor.getNumParams(), unknown)}, {});
    return {};
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(&expression)) {
    initialise_list(temporary, *list);
    return {};
  }
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(&expression)) {
    initialise(temporary, type, literal->getInitializer());
    return temporary;
  }
  if (const auto* materialised = dyn_cast<clang::MaterializeTemporaryExpr>(&expression)) {
    initialise(temporary, type, materialised->getSubExpr());
    return temporary;
  }
  if (const auto* bound = dyn_cast<clang::CXXBindTemporaryExpr>(&expression)) {
    evaluate(bound->getSubExpr());
    destroy(temporary, type);
    if (!is_system(*bound->getTemporary()->getDestructor())) facts_.destroys_temporaries = true;
    return {};
  }
  if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(&expression)) {
    store(field_of(temporary, **type->getAsRecordDecl()->field_begin()), evaluate(list->getSubExpr()));
    return {};
  }
  if (const auto* release = dyn_cast<clang::CXXDeleteExpr>(&expression)) {
    destroy(then(evaluate(release->getArgument()), Step::Kind::Anywhere), release->getDestroyedType(), true);
    if (release->getOperatorDelete() != nullptr) invoke(*release->getOperatorDelete(), {.arguments = {unknown}}, {});
    return {};
  }
  if (isa<clang::AtomicExpr>(expression)) {
    for (const clang::Stmt* operand : expression.children()) {
      const Places places = evaluate(llvm::cast<clang::Expr>(operand));
      access(then(places, Step::Kind::Anywhere), true);
      escape(places);
    }
    if (holds_addresses(llvm::cast<clang::AtomicExpr>(expression).getValueType())) store(unknown, unknown);
  } else {
    for (const clang::Stmt* child : expression.children()) {
      const auto* operand = llvm::dyn_cast_or_null<clang::Expr>(child);
      operand != nullptr ? escape(evaluate(operand)) : visit(child);
    }
    if (isa<clang::VAArgExpr>(expression)) copy_pointers(unknown, type);
  }
  return expression.isGLValue() || is_address(type) ? unknown : Places{};
}

Places Collector::evaluate_name(const clang::ValueDecl& declaration) {
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration)) take_address(*function);
  if (const auto* binding = dyn_cast<clang::BindingDecl>(&declaration)) return evaluate(binding->getBinding());
  const auto* variable = dyn_cast<clang::VarDecl>(&declaration);
  if (variable == nullptr) return places_at(Place::Root::Temporary);
  const clang::QualType type = variable->getType();
  if (const auto* parameter = dyn_cast<clang::ParmVarDecl>(variable); parameter != nullptr && !frames_.empty()) {
    if (type->isReferenceType()) return frames_.back().values[parameter->getFunctionScopeIndex()];
    return places_at(is_address(type) ? Place::Root::Unknown : Place::Root::Temporary);
  }
  if (!in_place_ && copies_in_capture(function_, *variable)) {
    if (type.getNonReferenceType()->isArithmeticType()) return places_at(Place::Root::Temporary);
    return then(then(places_at(Place::Root::This, function_), Step::Kind::Load), captured_copy(*variable));
  }
  const Places places = {Place::of(symbols_.identity(*variable))};
  facts_.mentioned.insert(places.begin()->variable());
  if (!in_place_ && variable->hasLocalStorage() && variable->getDeclContext() != function_) escape(places);
  return type->isReferenceType() ? then(places, Step::Kind::Load) : places;
}

Places Collector::evaluate_member(const clang::MemberExpr& member) {
  Places record = evaluate(member.getBase());
  const auto* field = dyn_cast<clang::FieldDecl>(member.getMemberDecl());
  if (field == nullptr) return evaluate_name(*member.getMemberDecl());
  if (!member.isArrow() && member.getBase()->isPRValue()) record = places_at(Place::Root::Temporary);
  const Places places = field_of(record, *field);
  const bool is_pointer_value = member.isPRValue() && is_address(field->getType());
  return field->getType()->isReferenceType() || is_pointer_value ? then(places, Step::Kind::Load) : places;
}

Places Collector::evaluate_cast(const clang::CastExpr& cast) {
  const clang::Expr& operand = *cast.getSubExpr();
  if (isa<clang::ExplicitCastExpr>(cast)) visit_array_sizes(cast.getType());
  switch (cast.getCastKind()) {
    case clang::CK_LValueToRValue:
      return load(operand);
    case clang::CK_ArrayToPointerDecay:
      return then(evaluate(&operand), Step::Kind::Element);
    case clang::CK_NoOp:
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase:
    case clang::CK_UserDefinedConversion:
    case clang::CK_AtomicToNonAtomic:
    case clang::CK_NonAtomicToAtomic:
      return evaluate(&operand);
    case clang::CK_BitCast:
    case clang::CK_LValueBitCast:
    case clang::CK_BaseToDerived:
    case clang::CK_Dynamic:
      return recast(cast);
    case clang::CK_NullToPointer:
    case clang::CK_PointerToBoolean:
    case clang::CK_ToVoid:
      evaluate(&operand);
      return {};
    case clang::CK_LValueToRValueBitCast:
      access(evaluate(&operand), false);
      copy_pointers(places_at(Place::Root::Unknown), cast.getType());
      break;
    default:
      escape(evaluate(&operand));
  }
  return is_address(cast.getType()) ? places_at(Place::Root::Unknown) : Places{};
}

Places Collector::recast(const clang::CastExpr& cast) {
  const clang::Expr& operand = *cast.getSubExpr();
  const Places places = evaluate(&operand);
  const auto target_of = [](const clang::Expr& side) {
    return side.isGLValue() ? side.getType() : side.getType()->getPointeeType();
  };
  const clang::QualType from = target_of(operand);
  const clang::QualType to = target_of(cast);
  const bool is_users = function_ == nullptr || !is_system(*function_);
  if (is_users && !from.isNull() && !to.isNull() && (to->isArithmeticType() || to->isStdByteType())) {
    if (!to->isCharType() && !to->isStdByteType()) {
      if (holds_addresses(from)) store(places_at(Place::Root::Unknown), places_at(Place::Root::Unknown));
    } else if (holds_addresses(from) || (from->isVoidType() && places != places_at(Place::Root::Heap))) {
      facts_.views_as_bytes = true;
    }
  }
  return then(places, Step::Kind::Recast);
}

Places Collector::load(const clang::Expr& lvalue) {
  const clang::QualType type = lvalue.getType().getAtomicUnqualifiedType();
  if (const auto* name = dyn_cast<clang::DeclRefExpr>(lvalue.IgnoreParens()); name != nullptr && !frames_.empty()) {
    const auto* parameter = dyn_cast<clang::ParmVarDecl>(name->getDecl());
    if (parameter != nullptr && !parameter->getType()->isReferenceType()) {
      return frames_.back().values[parameter->getFunctionScopeIndex()];
    }
  }
  const Places places = evaluate(&lvalue);
  access(places, false, type->isPointerType());
  copy_pointers(places, type);
  return is_address(type) ? then(places, Step::Kind::Load) : Places{};
}

Places Collector::evaluate_unary(const clang::UnaryOperator& unary) {
  const Places places = evaluate(unary.getSubExpr());
  if (!unary.isIncrementDecrementOp()) return places;
  write(places, unary.getType());
  if (!is_address(unary.getType())) return unary.isGLValue() ? places : Places{};
  Places moved;
  for (Place place : then(then(places, Step::Kind::Load), Step::Kind::Anywhere)) {
    place.displaced = unary.isDecrementOp();
    moved.insert(place);
  }
  store(places, moved);
  return unary.isGLValue() ? places : moved;
}

Places Collector::evaluate_binary(const clang::BinaryOperator& binary) {
  const clang::Expr& left = *binary.getLHS();
  const clang::Expr& right = *binary.getRHS();
  const bool gives_pointer = is_address(binary.getType().getAtomicUnqualifiedType());
  if (binary.isAssignmentOp()) {
    const Places target = evaluate(&left);
    const Places value = binary.isCompoundAssignmentOp() && gives_pointer
                             ? shift(then(target, Step::Kind::Load), right, binary.getOpcode() == clang::BO_SubAssign)
                             : evaluate(&right);
    write(target, left.getType());
    if (gives_pointer) store(target, value);
    return binary.isGLValue() ? target : value;
  }
  if (binary.isAdditiveOp() && gives_pointer) {
    const bool pointer_first = left.getType()->isPointerType();
    return shift(evaluate(pointer_first ? &left : &right), pointer_first ? right : left,
                 binary.getOpcode() == clang::BO_Sub);
  }
  const Places first = evaluate(&left);
  const Places second = evaluate(&right);
  if (binary.isPtrMemOp()) return then(first, Step::Kind::Recast);
  return binary.isCommaOp() ? second : Places{};
}

Places Collector::evaluate_lambda(const clang::LambdaExpr& lambda) {
  const clang::Expr* const* initialiser = lambda.capture_init_begin();
  for (const clang::LambdaCapture& capture : lambda.captures()) {
    const clang::Expr* value = *initialiser++;
    if (capture.getCaptureKind() == clang::LCK_ByCopy) {
      initialise(then(places_at(Place::Root::Temporary), captured_copy(*capture.getCapturedVar())), value->getType(),
                 value);
    } else if (lambda.isInitCapture(&capture)) {
      declare(*llvm::cast<clang::VarDecl>(capture.getCapturedVar()));
    } else {
      escape(evaluate(value));
    }
  }
  if (!lambda.isGenericLambda()) facts_.used.push_back(lambda.getCallOperator());
  return {};
}

// In a lambda, `this` is the enclosing function's, and it may belong to a call that has long returned.
Places Collector::self() const {
  if (!frames_.empty()) return frames_.back().self;
  if (function_ == nullptr) return places_at(Place::Root::Temporary);
  const clang::DeclContext* owner = function_;
  while (!in_place_ && clang::isLambdaCallOperator(owner)) owner = owner->getParent()->getParent();
  if (owner == function_) return then(places_at(Place::Root::This, function_), Step::Kind::Load);
  return places_at(Place::Root::Unknown);
}

Places Collector::shift(const Places& pointer, const clang::Expr& amount, bool subtracts) {
  evaluate(&amount);
  Step step = shift_by(amount);
  const auto* negation = dyn_cast<clang::UnaryOperator>(amount.IgnoreParenImpCasts());
  const bool backward = subtracts || step.constant < 0 || (negation && negation->getOpcode() == clang::UO_Minus);
  if (subtracts) step = {Step::Kind::Anywhere};
  Places result;
  for (Place place : then(pointer, step)) {
    place.displaced |= backward;
    result.insert(place);
  }
  return result;
}

Step Collector::shift_by(const clang::Expr& amount) const {
  const clang::Expr* bare = amount.IgnoreParenImpCasts();
  if (const auto* literal = dyn_cast<clang::IntegerLiteral>(bare)) {
    return {Step::Kind::Shift, {}, nullptr, static_cast<int64_t>(literal->getValue().getLimitedValue(INT64_MAX))};
  }
  if (!bare->getType()->isIntegralOrEnumerationType()) return {Step::Kind::Anywhere};
  if (frames_.empty()) return in_place_ ? Step{Step::Kind::Shift, {}, bare} : Step{Step::Kind::Anywhere};
  const auto* name = dyn_cast<clang::DeclRefExpr>(bare);
  const auto* parameter = name != nullptr ? dyn_cast<clang::ParmVarDecl>(name->getDecl()) : nullptr;
  // A narrower parameter could change the argument's value.
  if (parameter == nullptr || parameter->getASTContext().getTypeSize(parameter->getType()) < 32) {
    return {Step::Kind::Anywhere};
  }
  return frames_.back().shifts[parameter->getFunctionScopeIndex()];
}

}  // namespace clocl::frontends::c::host
