// What a C program keeps for each thread, and which loops reach it.
#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/SetVector.h>

#include "offloader/frontends/syntax_tree.h"

namespace clocl::frontends::c {

class ThreadState {
 public:
  explicit ThreadState(const clang::ASTContext& unit);

  // As SyntaxTree::thread_state_in.
  ThreadUse reached_by(const clang::Stmt& loop) const;

 private:
  std::string state_behind(const clang::ValueDecl& name, llvm::SetVector<const clang::Decl*>& seen) const;

  std::set<std::string> listed_;  // in `threadprivate` pragmas, which the parser passes over
};

}  // namespace clocl::frontends::c
