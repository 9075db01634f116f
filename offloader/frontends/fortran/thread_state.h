// What a Fortran program keeps for each thread, and which loops reach it.
#pragma once

#include "offloader/frontends/fortran/nodes.h"

namespace clocl::frontends::fortran {

// It goes by names alone, so it may take one variable or procedure for another of the same name.
class ThreadState {
 public:
  // Of a source or an included file. To the parser, directives are comments.
  void add_directives(std::string_view text);
  // `text` is what the tree was parsed from. `scopes` must have the tree.
  void add_procedures(const ParseTree& tree, std::string_view text, const Scopes& scopes);

  // As SyntaxTree::thread_state_in.
  ThreadUse reached_by(const Loop& loop, const Scopes& scopes) const;

 private:
  std::string why_per_thread(const std::string& name) const;

  std::set<std::string> listed_;                           // in THREADPRIVATE; a common block as "/name/"
  std::set<std::string> called_;                           // the procedures that are called anywhere
  std::multimap<std::string, std::string> blocks_;         // the common blocks, by the names in them
  std::map<std::string, std::set<std::string>> mentions_;  // by procedure, generic name, binding or new name in a USE
};

}  // namespace clocl::frontends::fortran
