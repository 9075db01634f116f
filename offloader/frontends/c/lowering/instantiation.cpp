#include "offloader/frontends/c/lowering/instantiation.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

namespace clocl::frontends::c::lowering {
namespace {

struct Parameter {
  const clang::NamedDecl* declaration;  // null if it is not known
  clang::TemplateArgument argument;
};

std::vector<Parameter> parameters_of(const clang::FunctionDecl& function) {
  std::vector<Parameter> parameters;
  const auto add = [&](const clang::TemplateParameterList* list, const clang::TemplateArgumentList& arguments) {
    for (unsigned position = 0; position < arguments.size(); ++position) {
      parameters.push_back(
          {list != nullptr && position < list->size() ? list->getParam(position) : nullptr, arguments[position]});
    }
  };
  // The names are those of the definition, which for a member outside its class has a parameter list of its own.
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  unsigned outer_lists = pattern != nullptr ? pattern->getNumTemplateParameterLists() : 0;
  for (const clang::DeclContext* scope = &function; scope != nullptr; scope = scope->getLexicalParent()) {
    if (const auto* inner = llvm::dyn_cast<clang::FunctionDecl>(scope);
        inner != nullptr && inner->isTemplateInstantiation() && inner->getPrimaryTemplate() != nullptr) {
      const clang::FunctionTemplateDecl* written =
          inner->getTemplateInstantiationPattern()->getDescribedFunctionTemplate();
      add(written != nullptr ? written->getTemplateParameters() : nullptr, *inner->getTemplateSpecializationArgs());
    }
    if (scope == &function && outer_lists > 0) scope = function.getDeclContext();
    const auto* record = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
    if (record == nullptr || record->isExplicitSpecialization()) continue;
    const clang::CXXRecordDecl* written = record->getTemplateInstantiationPattern();
    const clang::TemplateParameterList* list = written != nullptr ? written->getDescribedTemplateParams() : nullptr;
    add(outer_lists > 0 ? pattern->getTemplateParameterList(--outer_lists) : list,
        record->getTemplateInstantiationArgs());
  }
  return parameters;
}

// Whether the type's name means the same at `where`, and is declared by then.
bool is_nameable_at(clang::QualType type, const clang::FunctionDecl& where) {
  if (type->isBuiltinType() || type->isAnyComplexType()) return true;
  if (type->isPointerType() || type->isReferenceType()) return is_nameable_at(type->getPointeeType(), where);
  const clang::TagDecl* tag = type->getAsTagDecl();
  if (tag == nullptr || tag->getIdentifier() == nullptr || !tag->getDeclContext()->isFileContext()) return false;
  const clang::SourceManager& files = where.getASTContext().getSourceManager();
  if (!files.isBeforeInTranslationUnit(files.getExpansionLoc(tag->getLocation()),
                                       files.getExpansionLoc(where.getBody()->getBeginLoc())))
    return false;
  const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(tag);
  return instance == nullptr ||
         llvm::all_of(instance->getTemplateArgs().asArray(), [&](const clang::TemplateArgument& argument) {
           return argument.getKind() == clang::TemplateArgument::Type
                      ? is_nameable_at(argument.getAsType(), where)
                      : argument.getKind() == clang::TemplateArgument::Integral;
         });
}

std::string text_of(const clang::TemplateArgument& argument, const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  std::string text;
  llvm::raw_string_ostream stream(text);
  argument.print(policy, stream, false);
  return text;
}

}  // namespace

std::string function_name(const clang::FunctionDecl& function) {
  const auto* outer = llvm::dyn_cast_or_null<clang::FunctionDecl>(function.getParentFunctionOrMethod());
  return clang::isLambdaCallOperator(&function) && outer != nullptr ? function_name(*outer)
                                                                    : function.getNameAsString();
}

std::string instance_name(const clang::FunctionDecl& function) {
  std::string name;
  for (const Parameter& parameter : parameters_of(function))
    name += text_of(parameter.argument, function.getASTContext()) + ";";
  return name;
}

// Unnamed parameters and packs are left out, so the caller must see to it that the tests differ.
std::string instantiation_test(const clang::FunctionDecl& function) {
  std::vector<std::string> tests;
  for (const auto& [declaration, argument] : parameters_of(function)) {
    if (declaration == nullptr || declaration->getIdentifier() == nullptr || declaration->isImplicit()) continue;
    const std::string name = declaration->getNameAsString();
    if (argument.getKind() == clang::TemplateArgument::Integral) {
      tests.push_back(fmt::format("(long){} == {}", name, argument.getAsIntegral().extOrTrunc(64).getSExtValue()));
    } else if (argument.getKind() == clang::TemplateArgument::Type) {
      if (!is_nameable_at(argument.getAsType(), function)) return "";
      tests.push_back(fmt::format("__is_same({}, {})", name, text_of(argument, function.getASTContext())));
    }
  }
  return fmt::format("{}", fmt::join(tests, " && "));
}

}  // namespace clocl::frontends::c::lowering
