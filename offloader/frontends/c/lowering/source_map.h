// Where syntax stands in the user's files.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Stmt.h>

#include <unordered_map>

#include "offloader/frontends/frontend.h"

namespace clocl::frontends::c::lowering {

class SourceMap {
 public:
  SourceMap(const clang::ASTContext& context, const SourceFile& source) : context_(context), source_(source) {}

  // For a loop or a branch, the text is that of its header.
  const ir::Origin& origin(const clang::Stmt& stmt);
  int line_of(clang::SourceLocation location) const;
  bool is_users(clang::SourceLocation location) const;
  bool is_before(clang::SourceLocation first, clang::SourceLocation second) const;
  // Invalid unless the statement is one stretch of a file, outside any macro's argument.
  clang::CharSourceRange stretch_of(const clang::Stmt& stmt) const;
  // Depends on the statement's tokens alone.
  uint64_t fingerprint(const clang::Stmt& stmt) const;

 private:
  std::string file_of(clang::SourceLocation location) const;
  std::string text_of(clang::SourceRange range) const;

  const clang::ASTContext& context_;
  const SourceFile& source_;
  std::unordered_map<const clang::Stmt*, ir::Origin> origins_;
};

// Null unless it is a loop. `do ... while (0)` is none.
const clang::Stmt* loop_body(const clang::Stmt& stmt);

}  // namespace clocl::frontends::c::lowering
