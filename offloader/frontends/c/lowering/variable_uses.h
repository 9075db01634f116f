// What one function does with its own variables: which a pointer may reach, and which are read after a loop.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/AST/Stmt.h>
#include <clang/Analysis/CFG.h>
#include <llvm/ADT/BitVector.h>

#include <map>
#include <set>
#include <unordered_map>

namespace clocl::frontends::c::lowering {

class VariableUses {
 public:
  explicit VariableUses(const clang::FunctionDecl& function);

  bool knows(const clang::Stmt& loop) const { return loops_.contains(&loop); }
  // Whether the address of the variable is taken, not counting in `except` (a loop, or null).
  bool escapes(const clang::VarDecl& variable, const clang::Stmt* except) const;
  // Whether its name may be used to read the value that it has when `loop` ends.
  bool is_read_after(const clang::VarDecl& variable, const clang::Stmt& loop);
  bool is_mentioned_outside(const clang::VarDecl& variable, const clang::Stmt& loop) const;
  // Whether it has, wherever it is read, the value that it was declared with.
  bool is_constant(const clang::VarDecl& variable) const;
  bool is_declared_in(const clang::VarDecl& variable, const clang::Stmt& loop) const;
  // How many of the function's own declarations have that name.
  size_t count_named(llvm::StringRef name) const { return names_.count(name); }
  // Whether control can get into the loop other than at its start.
  bool is_jumped_into(const clang::Stmt& loop) const;

 private:
  enum class Use { Discard, Read, Store, StorePart, Update, Escape };
  // Statements are numbered in the order in which they are visited.
  struct Span {
    int first = INT32_MAX;
    int last = -1;
    void add(int position);
    bool holds(const Span& other) const { return other.last < 0 || (first <= other.first && other.last <= last); }
  };
  struct Variable {
    int declared = -1;
    Span mentions, escapes;
    bool changes = false;
    int events = 0;                       // reads and stores that the control-flow graph has yet to show
    std::map<unsigned, bool> read_first;  // by block: whether it reads before it stores
    llvm::BitVector live_in;              // by block; computed on demand
  };
  struct Event {
    const clang::VarDecl* variable;
    bool reads;
    bool shown = false;
  };

  void visit(const clang::Stmt* stmt, Use use);
  bool visit_expression(const clang::Expr& expr, Use use);
  void mention(const clang::DeclRefExpr& name, Use use);
  void declare(const clang::Decl& declaration);
  void visit_array_bounds(clang::QualType type);
  void read_graph();

  const clang::FunctionDecl& function_;
  int position_ = 0;
  bool opaque_ = false;  // control flow that the graph does not show
  std::unordered_map<const clang::VarDecl*, Variable> variables_;
  std::unordered_map<const clang::Stmt*, Event> events_;
  std::unordered_map<const clang::Stmt*, Span> loops_;
  std::map<const clang::LabelDecl*, std::pair<int, Span>> labels_;  // where each stands, and the jumps to it
  std::multiset<llvm::StringRef> names_;
  const clang::Expr* assignment_ = nullptr;
  std::unique_ptr<clang::CFG> graph_;
  std::vector<const clang::CFGBlock*> blocks_;
  std::unordered_map<const clang::Stmt*, const clang::CFGBlock*> exits_;
};

}  // namespace clocl::frontends::c::lowering
