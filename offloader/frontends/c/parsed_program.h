// A C or C++ program after parsing and lowering: what the host side needs in order to patch it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "offloader/frontends/c/host_sums.h"
#include "offloader/frontends/frontend.h"

namespace clang {
class ASTContext;
class ASTUnit;
class FunctionDecl;
class Stmt;
}  // namespace clang

namespace clocl::frontends::c {

// What is known of a source beyond its syntax tree.
struct UnitFacts {
  bool host_fuses = false;          // as in SourceLoop
  bool extended_precision = false;  // the host keeps floating-point values in wider registers than their type
  std::shared_ptr<const HostSums> host_sums;
  // The tokens of each `#pragma clocl`, and of each `#pragma omp` if the host obeys those, by the raw
  // clang::SourceLocation of the code that follows.
  std::multimap<unsigned, std::vector<std::string>> pragmas;
};

// All sources, parsed, and linked by name.
class TranslationUnits {
 public:
  // Throws InputError with the compiler's diagnostics.
  explicit TranslationUnits(const Project& project);
  ~TranslationUnits();

  // One per Project::sources, in that order.
  const std::vector<std::unique_ptr<clang::ASTUnit>>& units() const { return units_; }
  const UnitFacts& facts(size_t unit) const { return facts_[unit]; }
  const UnitFacts& facts(const clang::ASTContext& unit) const;
  // The body that a call to `function` reaches, in whichever unit; null if the program has none.
  const clang::FunctionDecl* definition_of(const clang::FunctionDecl& function) const;

 private:
  std::vector<std::unique_ptr<clang::ASTUnit>> units_;
  std::vector<UnitFacts> facts_;
  std::map<std::string, const clang::FunctionDecl*> external_definitions_;
};

// How the host hands a nest its data. Every text is an expression that is valid just before the loop, has no side
// effects, and reads no memory except the function's own variables and what earlier probes name.
struct Binding {
  // A scalar or pointer in memory (a global, a field, a variable whose address is taken), as an lvalue.
  struct Probe {
    std::string lvalue;
    bool assigned = false;
  };
  struct Value {
    std::string read;
    // For an output: a statement that stores the result, with `@` standing for the new value.
    std::string write;
    // For an output: gives the result after the original loop has run, with `@` standing for what `read` gave before.
    // Empty if it cannot be told.
    std::string read_after;
  };
  // If not empty, a constant expression that is true in the template instantiation which this binding is for.
  std::string instantiation;
  std::vector<Probe> probes;           // in the order in which they must be made
  std::vector<Value> values;           // one per input variable of the nest
  std::vector<std::string> addresses;  // one per Host array: of element 0, or the outermost pointer table
};

// Where a SourceLoop is in the syntax tree. If it was lowered, its text is one stretch of one of the user's files.
struct LoopSite {
  size_t unit = 0;
  const clang::FunctionDecl* function = nullptr;
  const clang::Stmt* loop = nullptr;  // the nest stands for this whole statement, a for loop's first clause included
  Binding binding;
};

struct LoweredLoops {
  std::vector<SourceLoop> loops;
  std::vector<LoopSite> sites;  // one per loop
};

LoweredLoops lower_loops(const Project& project, const TranslationUnits& units);

// The compiler that builds the user's code: Project::compiler, or else cc or c++.
std::string host_compiler(const Project& project);

}  // namespace clocl::frontends::c
