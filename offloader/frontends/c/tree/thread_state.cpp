#include "offloader/frontends/c/tree/thread_state.h"

#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include "offloader/frontends/c/tree/nodes.h"

namespace clocl::frontends::c {
namespace {

std::vector<const clang::ValueDecl*> declarations_named_in(const clang::Stmt* stmt) {
  std::vector<const clang::ValueDecl*> found;
  visit_all(stmt, [&](const clang::Stmt& part) {
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&part)) found.push_back(name->getDecl());
  });
  return found;
}

}  // namespace

ThreadState::ThreadState(const clang::ASTContext& unit) {
  const clang::SourceManager& files = unit.getSourceManager();
  for (const auto& [file, content] : llvm::make_range(files.fileinfo_begin(), files.fileinfo_end())) {
    llvm::StringRef rest = content->getBufferDataIfLoaded().value_or("");
    while (!(rest = rest.split("threadprivate").second.ltrim(" \t\r\n\\")).empty()) {
      if (!rest.consume_front("(")) continue;
      llvm::SmallVector<llvm::StringRef> names;
      llvm::SplitString(rest.split(')').first, names, ", \t\r\n\\");
      for (const llvm::StringRef name : names) listed_.insert(name.str());
    }
  }
}

std::string ThreadState::state_behind(const clang::ValueDecl& name, llvm::SetVector<const clang::Decl*>& seen) const {
  if (!seen.insert(name.getCanonicalDecl())) return "";
  const std::string spelling = name.getNameAsString();
  if (spelling == "omp_get_thread_num") return "the thread's number";
  const clang::Stmt* code = name.getBody();
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&name); variable && variable->hasGlobalStorage()) {
    if (variable->getTLSKind() != clang::VarDecl::TLS_None) return fmt::format("the thread-local `{}`", spelling);
    if (listed_.contains(spelling)) return fmt::format("the THREADPRIVATE `{}`", spelling);
    code = variable->getAnyInitializer();  // it may be a table of functions
  }
  for (const clang::ValueDecl* next : declarations_named_in(code)) {
    if (std::string state = state_behind(*next, seen); !state.empty()) return state;
  }
  return "";
}

ThreadUse ThreadState::reached_by(const clang::Stmt& loop) const {
  llvm::SetVector<const clang::Decl*> seen;
  for (const clang::ValueDecl* name : declarations_named_in(&loop)) {
    if (const std::string state = state_behind(*name, seen); !state.empty())
      return {uses_thread_state(name->hasBody() ? name->getNameAsString() : "", state)};
  }
  for (const clang::Decl* name : seen) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(name);
    if (function != nullptr && !function->hasBody() && function->getBuiltinID() == 0 &&
        !name->getASTContext().getSourceManager().isInSystemHeader(name->getLocation())) {
      return {.unseen = function->getNameAsString()};
    }
  }
  return {};
}

}  // namespace clocl::frontends::c
