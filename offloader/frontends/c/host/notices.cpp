#include "offloader/frontends/c/host/notices.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>

namespace clocl::frontends::c::host {
namespace {

// A name that is also a macro may not mean itself.
bool is_plain_name(const clang::NamedDecl& declaration) {
  return declaration.getIdentifier() != nullptr && !declaration.getIdentifier()->hadMacroDefinition() &&
         !declaration.isImplicit();
}

struct FoundField {
  const clang::FieldDecl* field;
  bool through_public_bases;
};

void find_fields(const clang::RecordDecl& record, const std::string& name, bool is_public,
                 std::vector<FoundField>& found) {
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->getName() == name) found.push_back({field, is_public});
    if (field->isAnonymousStructOrUnion()) {
      find_fields(*field->getType()->getAsRecordDecl(), name,
                  is_public && field->getAccess() != clang::AS_private && field->getAccess() != clang::AS_protected,
                  found);
    }
  }
  if (const auto* derived = llvm::dyn_cast<clang::CXXRecordDecl>(&record); derived && derived->hasDefinition()) {
    for (const clang::CXXBaseSpecifier& base : derived->bases()) {
      find_fields(*base.getType()->getAsRecordDecl(), name, is_public && base.getAccessSpecifier() == clang::AS_public,
                  found);
    }
  }
}

// Follows the steps of one place, building an expression for it.
class Speller {
 public:
  Speller(const Subject& subject, const Region& region, const Footprint& footprint,
          const std::vector<const clang::VarDecl*>& scope)
      : graph_(subject.graph),
        region_(region),
        footprint_(footprint),
        scope_(scope),
        has_twins_(subject.twins_of(*graph_.find(region.function)).size() > 1) {}

  std::optional<Notice> spell(const Access& access) {
    if (!start(access.place)) return std::nullopt;
    notice_.writes = access.writes;
    const std::string variable = type_->isIncompleteType() || access.place.variable() == nullptr ? "" : lvalue_;
    std::string enclosing;  // once type_ is null: an lvalue that holds the place, if one is known
    Place walked{access.place.root, access.place.owner};
    bool displaced = false;
    for (std::span<const Step> steps = access.place.steps; !steps.empty(); steps = steps.subspan(1)) {
      if (notice_.depth == 0 && enter_container(steps)) continue;
      const Step::Kind kind = steps.front().kind;
      walked.steps.assign(access.place.steps.data(), steps.data());
      if (kind == Step::Kind::Load && notice_.depth == 0 && load()) {
        displaced = graph_.is_displaced(Cell::at(walked));
      } else if (kind == Step::Kind::Load) {
        if (notice_.depth++ == 0) notice_.bytes = walked.loads() == 0 && enclosing.empty() ? variable : enclosing;
        displaced |= graph_.is_displaced(Cell::at(walked));
        type_ = {};
      } else if (type_.isNull()) {
        if (kind != Step::Kind::Field) enclosing.clear();
      } else if (!select(steps.front())) {
        if (kind == Step::Kind::Field && !type_->isIncompleteType()) enclosing = lvalue_;
        type_ = {};
      }
    }
    if (!type_.isNull() && !type_->isIncompleteType()) {
      notice_.bytes = lvalue_;
    } else if (displaced) {
      return std::nullopt;
    }
    return notice_;
  }

 private:
  bool start(const Place& place) {
    if (place.root == Place::Root::This) {
      const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(region_.function);
      const clang::CXXMethodDecl* owner = enclosing_method();
      if (method == nullptr || owner == nullptr || owner->isStatic()) return false;
      lvalue_ = "this";
      type_ = owner->getThisType();
      return true;
    }
    const clang::VarDecl* variable = place.variable() != nullptr ? visible(place.variable()) : nullptr;
    if (variable == nullptr) return false;
    lvalue_ = name_of(*variable);
    type_ = variable->getType();
    notice_.object = type_->isArrayType() ? lvalue_ : address_of(lvalue_, type_);
    return !lvalue_.empty();
  }

  const clang::CXXMethodDecl* enclosing_method() const {
    const clang::DeclContext* owner = region_.function;
    while (clang::isLambdaCallOperator(owner)) owner = owner->getParent()->getParent();
    return llvm::dyn_cast<clang::CXXMethodDecl>(owner);
  }

  static std::string name_of(const clang::VarDecl& variable) {
    return variable.isLocalVarDeclOrParm() ? variable.getNameAsString() : global_name(variable);
  }

  // The declaration by which the variable is known here.
  const clang::VarDecl* visible(const clang::VarDecl* identity) const {
    if (!is_plain_name(*identity)) return nullptr;
    const auto is_namesake = [&](const clang::VarDecl* other) { return other->getName() == identity->getName(); };
    if (region_.midway && std::ranges::any_of(region_.facts.declared, is_namesake)) return nullptr;
    const clang::ASTContext& context = region_.function->getASTContext();
    const auto local = std::ranges::find_if(scope_ | std::views::reverse, is_namesake);
    const bool is_shadowed = local.base() != scope_.begin();
    if (is_shadowed && graph_.symbols().identity(**local) == identity) return *local;
    if (identity->isLocalVarDeclOrParm()) {
      const bool is_captured =
          region_.facts.mentioned.contains(identity) && identity->getParentFunctionOrMethod() != region_.function;
      return is_captured && !is_shadowed && &identity->getASTContext() == &context ? identity : nullptr;
    }
    const clang::VarDecl* global = graph_.symbols().declaration_in(context, identity);
    if (global == nullptr || (is_shadowed && !context.getLangOpts().CPlusPlus)) return nullptr;
    return context.getSourceManager().isBeforeInTranslationUnit(global->getLocation(), region_.function->getBeginLoc())
               ? global
               : nullptr;
  }

  void point(const std::string& pointer, clang::QualType target) {
    notice_.object = pointer_ = pointer;
    lvalue_ = "*" + pointer;
    type_ = target;
    readable_ = pointer == "this";
  }

  bool load() {
    if (type_.isNull()) return false;
    if (type_->isReferenceType()) {
      if (!readable_) return false;
      type_ = type_->getPointeeType();
      notice_.object = address_of(lvalue_, type_);
      return true;
    }
    if (!type_->isPointerType() || type_.isVolatileQualified()) return false;
    if (!readable_) notice_.guards.push_back(address_of(lvalue_, type_));
    point(operand(), type_->getPointeeType());
    return true;
  }

  // Takes the private fields of a standard container, and the load after them, as one call.
  bool enter_container(std::span<const Step>& steps) {
    if (type_.isNull() || type_->isReferenceType()) return false;
    const auto load = std::ranges::find_if(steps, [](const Step& step) { return step.kind != Step::Kind::Field; });
    if (load == steps.begin() || load == steps.end() || load->kind != Step::Kind::Load) return false;
    const llvm::StringRef name = standard_class_name(type_);
    const std::string& field = std::prev(load)->field;
    const bool is_vector = name == "vector" && (field == "_M_start" || field == "_M_finish");
    if (!is_vector && !(name == "unique_ptr" && field == "_M_head_impl") &&
        !(name == "shared_ptr" && field == "_M_ptr")) {
      return false;
    }
    const auto& container = *llvm::cast<clang::ClassTemplateSpecializationDecl>(type_->getAsRecordDecl());
    clang::QualType element = container.getTemplateArgs()[0].getAsType();
    if (!is_vector && element->isArrayType()) element = element->getAsArrayTypeUnsafe()->getElementType();
    if (!readable_) notice_.guards.push_back(address_of(lvalue_, type_));
    point(member(is_vector ? "data()" : "get()"), field == "_M_finish" ? clang::QualType() : element);
    steps = {load, steps.end()};
    return true;
  }

  bool select(const Step& step) {
    if (step.kind == Step::Kind::Field) return select_field(step.field);
    const std::string index = step.index != nullptr ? spell_index(*step.index) : std::to_string(step.constant);
    if (index.empty()) return false;
    if (step.kind == Step::Kind::Shift && !pointer_.empty() && !type_->isIncompleteType()) {
      lvalue_ = fmt::format("{}[{}]", std::exchange(pointer_, ""), index);
    } else if (step.kind == Step::Kind::Element && type_->isArrayType()) {
      lvalue_ = fmt::format("{}[{}]", operand(), index);
      type_ = type_->getAsArrayTypeUnsafe()->getElementType();
      pointer_.clear();
    } else {
      return false;
    }
    readable_ = false;
    return true;
  }

  bool select_field(const std::string& name) {
    const clang::RecordDecl* record = type_->getAsRecordDecl();
    std::vector<FoundField> found;
    if (record != nullptr && record->getDefinition() != nullptr) find_fields(*record, name, true, found);
    if (found.size() != 1) return false;
    const clang::FieldDecl& field = *found.front().field;
    const clang::CXXMethodDecl* method = enclosing_method();
    const bool is_open = field.getAccess() == clang::AS_public || field.getAccess() == clang::AS_none;
    const bool is_own =
        method != nullptr && method->getParent() == record &&
        (field.getParent() == record || (field.getAccess() != clang::AS_private && found.front().through_public_bases));
    if (field.isBitField() || !is_plain_name(field) || !(is_own || (is_open && found.front().through_public_bases))) {
      return false;
    }
    lvalue_ = member(name);
    type_ = field.getType();
    pointer_.clear();
    return true;
  }

  std::string operand() const { return lvalue_.starts_with('*') ? "(" + lvalue_ + ")" : lvalue_; }
  std::string member(const std::string& name) const {
    return pointer_.empty() ? operand() + "." + name : pointer_ + "->" + name;
  }

  std::string spell_index(const clang::Expr& index) const {
    if (has_twins_ || !is_steady(&index)) return "";
    std::string text;
    llvm::raw_string_ostream stream(text);
    index.printPretty(stream, nullptr, region_.function->getASTContext().getPrintingPolicy());
    return text;
  }

  // Whether the expression has the same value throughout the region, and can be evaluated without harm.
  bool is_steady(const clang::Stmt* node) const {
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(node)) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(name->getDecl());
      if (variable == nullptr) return llvm::isa<clang::EnumConstantDecl>(name->getDecl()) && !region_.midway;
      variable = graph_.symbols().identity(*variable);
      const clang::QualType type = variable->getType();
      return type->isIntegerType() && !type.isVolatileQualified() && !footprint_.changed.contains(variable) &&
             (!graph_.escapes(variable) || type.isConstQualified()) && visible(variable) != nullptr;
    }
    if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(node)) {
      const auto* divisor = llvm::dyn_cast<clang::IntegerLiteral>(binary->getRHS()->IgnoreParenImpCasts());
      const bool divides = binary->isMultiplicativeOp() && divisor != nullptr && divisor->getValue() != 0;
      if (!binary->isAdditiveOp() && binary->getOpcode() != clang::BO_Mul && !binary->isBitwiseOp() && !divides) {
        return false;
      }
    } else if (!llvm::isa<clang::IntegerLiteral, clang::ParenExpr, clang::ImplicitCastExpr>(node)) {
      return false;
    }
    return std::ranges::all_of(node->children(), [&](const clang::Stmt* child) { return is_steady(child); });
  }

  const CallGraph& graph_;
  const Region& region_;
  const Footprint& footprint_;
  const std::vector<const clang::VarDecl*>& scope_;
  bool has_twins_;  // whose indices would differ

  Notice notice_;
  std::string lvalue_;
  clang::QualType type_;  // of lvalue_; null once the place is known only to be somewhere in the object
  std::string pointer_;   // set if lvalue_ is what this points to
  bool readable_ = true;
};

const char* access_name(bool writes) { return writes ? "CLOCL_WRITE" : "CLOCL_READ"; }

std::string call_for(const Notice& notice) {
  const char* access = access_name(notice.writes);
  if (notice.depth > 0) {
    return notice.bytes.empty() ? fmt::format("clocl_reachable({}, 0, {}, {})", notice.object, notice.depth, access)
                                : fmt::format("clocl_behind({}, {}, {})", notice.bytes, notice.depth, access);
  }
  return notice.bytes.empty() ? fmt::format("clocl_object({}, {})", notice.object, access)
                              : fmt::format("clocl_lvalue({}, {})", notice.bytes, access);
}

}  // namespace

std::string global_name(const clang::VarDecl& variable) {
  const clang::ASTContext& context = variable.getASTContext();
  if (!is_plain_name(variable) || (variable.isCXXClassMember() && variable.getAccess() != clang::AS_public) ||
      llvm::isa<clang::VarTemplateSpecializationDecl>(variable)) {
    return "";
  }
  if (!context.getLangOpts().CPlusPlus) return variable.getNameAsString();
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string name = "::";
  llvm::raw_string_ostream stream(name);
  variable.printQualifiedName(stream, policy);
  return name.find_first_of("<(") == std::string::npos ? name : "";
}

std::string address_of(const std::string& lvalue, clang::QualType type) {
  if (lvalue.starts_with('*')) return lvalue.substr(1);
  const clang::CXXRecordDecl* record = type.isNull() ? nullptr : type->getAsCXXRecordDecl();
  const bool is_overloaded = record != nullptr && record->hasDefinition() &&
                             std::ranges::any_of(record->methods(), [](const clang::CXXMethodDecl* method) {
                               return method->getOverloadedOperator() == clang::OO_Amp;
                             });
  return is_overloaded ? "__builtin_addressof(" + lvalue + ")" : "&" + lvalue;
}

Notices notices_for(const Subject& subject, const Roles& roles, const Region& region, const Footprint& footprint,
                    const std::vector<const clang::VarDecl*>& scope) {
  Notices notices;
  if (footprint.reads_clock) notices.add_clock();
  for (const Access& access : footprint.accesses) {
    const clang::VarDecl* variable = access.place.loads() == 0 ? access.place.variable() : nullptr;
    // A lambda's copy of a variable lies wherever the lambda does, perhaps on the heap.
    const bool is_captured = variable != nullptr && variable->hasLocalStorage() && region.function != nullptr &&
                             clang::isLambdaCallOperator(region.function) &&
                             variable->getParentFunctionOrMethod() != region.function;
    if (variable != nullptr && !is_captured &&
        (!roles.may_stay_on_device(variable) ||
         (!access.writes && variable->getType().isConstant(variable->getASTContext())))) {
      continue;
    }
    if (access.place.root == Place::Root::Text && !roles.nests_touch_characters()) continue;
    const auto notice =
        region.function != nullptr ? Speller(subject, region, footprint, scope).spell(access) : std::nullopt;
    notice ? notices.add(*notice) : notices.add_everything(access.writes);
  }
  return notices;
}

bool Notices::covers(const Notice& notice) const {
  if (writes_everything_ || (reads_everything_ && !notice.writes)) return true;
  return std::ranges::any_of(notices_, [&](const Notice& other) {
    return other.object == notice.object && other.depth == notice.depth &&
           (other.bytes.empty() || other.bytes == notice.bytes) && (other.writes || !notice.writes);
  });
}

void Notices::add(const Notice& notice) {
  if (covers(notice)) return;
  Notices single;
  single.notices_ = {notice};
  remove(single);
  notices_.insert(notice);
}

void Notices::add_everything(bool writes) {
  reads_everything_ = true;
  writes_everything_ |= writes;
  std::erase_if(notices_, [&](const Notice& notice) { return writes || !notice.writes; });
}

void Notices::add(const Notices& others) {
  if (others.reads_everything_) add_everything(others.writes_everything_);
  for (const Notice& notice : others.notices_) add(notice);
  clock_ |= others.clock_;
}

void Notices::remove(const Notices& earlier) {
  std::erase_if(notices_, [&](const Notice& notice) { return earlier.covers(notice); });
  writes_everything_ &= !earlier.writes_everything_;
  reads_everything_ &= writes_everything_ || !earlier.reads_everything_;
  clock_ &= !earlier.clock_;
}

Notices Notices::without_names() const {
  Notices rest = *this;
  rest.notices_.clear();
  return rest;
}

Notices Notices::without_indices() const {
  Notices rest = *this;
  std::erase_if(rest.notices_,
                [](const Notice& notice) { return (notice.object + notice.bytes).find('[') != std::string::npos; });
  return rest;
}

Notices Notices::widened() const {
  Notices wide = without_names();
  for (const Notice& notice : notices_) wide.add_everything(notice.writes);
  return wide;
}

std::vector<std::string> Notices::calls() const {
  std::vector<std::string> result;
  if (reads_everything_) result.push_back(fmt::format("clocl_everything({})", access_name(writes_everything_)));
  for (const Notice& notice : notices_) {
    std::string call = call_for(notice);
    for (const std::string& guard : notice.guards | std::views::reverse) {
      call = fmt::format("clocl_if_readable({}, {})", guard, call);
    }
    result.push_back(std::move(call));
  }
  if (clock_) result.emplace_back("clocl_clock()");
  return result;
}

}  // namespace clocl::frontends::c::host
