// What the rest of the offloader sees of a language: loops lowered to the IR, and a patched copy of the source.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "offloader/ir/ir.h"

namespace clocl::frontends {

// The user's program or options are at fault. what() is ready to print, compiler diagnostics included.
class InputError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct SourceFile {
  std::filesystem::path path;
  std::filesystem::path directory;  // where its compiler would run; relative paths in `flags` start here
  std::vector<std::string> flags;   // -I, -D, -O, -std, -march and the like
};

struct Project {
  std::vector<SourceFile> sources;
  std::vector<std::string> link_flags;  // -l, -L, objects and archives
  std::string compiler;                 // or Python's interpreter; empty: the language's usual one
  std::string classpath;                // Java's, with absolute paths
  std::string linker;                   // empty: the compiler
};

// Its name, by the sources' extensions; "C" stands for C++ too. Throws InputError for an unknown one, or a mixture.
std::string_view language_of(const Project& project);

// A function of a library that a block can stand in for.
struct LibraryFunction {
  struct Parameter {
    enum class Passing {
      Value,      // an input
      ByAddress,  // an input, which is read through the pointer, as Fortran passes numbers and letters
      Result,     // an input and output, which is written through the pointer
      Array,      // a Host array with the single stride 1
      Plan,       // an FFTW plan. The nest has nothing for the argument itself.
      PlanValue,  // no argument: an input, which is the field of this name in what that plan was made with
      PlanArray,  // no argument: likewise, an array
      Returned,   // no argument: an input and output, which is the function's result
    };
    std::string name;
    Passing passing = Passing::Value;
    ir::Type type = ir::Type::I32;  // of the number, or of the array's elements; a complex number is two elements
    bool written = false;           // of an array
  };
  std::vector<Parameter> parameters;
};

// Tells a front end which stretches of code, other than loops, are worth listing. May be called from any thread.
class BlockFinder {
 public:
  enum class Likeness { None, Resembles, Matches };

  virtual ~BlockFinder() = default;
  // Null if no block knows the name.
  virtual const LibraryFunction* library_function(const std::string& name) const = 0;
  // Microseconds for code that resembles nothing; up to a second for a match. Answers are remembered.
  virtual Likeness likeness(const ir::Nest& nest) const = 0;
};

// A loop, or other code that may go to a device. Only a block can take Statements or a Call there.
//
// The nest of Statements is only interpreted, and may have what no loop's has:
// - A Local array of size 0 is temporary storage, and holds whichever elements from 0 on the nest writes.
// - `while (true) {}` stands for a failure branch. Where it would be reached, the original must run.
// - An output named `return` is the function's result.
struct SourceLoop {
  enum class Kind {
    Loop,
    Statements,  // neighbours in one list of statements, or a function's whole body
    Run,         // neighbouring statements with whole-array operations or loops among them; compiled like a loop
    Call,        // of a LibraryFunction. Its nest has no body, and inputs and arrays in the order of the parameters.
  };
  std::string id;     // letters, digits and '_'; unique in the program; survives edits outside the loop
  ir::Origin origin;  // `text` is the loop's header
  int last_line = 0;
  std::string function;
  std::optional<size_t> parent;  // the enclosing loop of the same function, which comes earlier in the list
  std::optional<ir::Nest> nest;  // the loop with all that it contains, if it could be lowered
  ir::Obstacle obstacle;         // otherwise, why not
  bool skipped = false;          // the user asked to keep it, or a loop around it, on the host
  bool host_fuses = false;       // the host's compiler turns a * b + c into one operation here
  // Whether it still does not in this statement, which adds a product to its own target. Slow the first time.
  std::function<bool(const ir::Origin&)> host_rounds_product;
  Kind kind = Kind::Loop;
  // How many times longer than compiled code the original takes. Above 1, even a sequential nest is worth a kernel.
  double host_slowness = 1;
  std::string called;  // of a Call: the function's name
  // Sentences: how the nest as it is written rounds otherwise than the original. --strict-fp keeps it on the host.
  std::vector<std::string> inexact;

  // Whether kernels are generated from its nest.
  static bool is_compiled(Kind kind) { return kind == Kind::Loop || kind == Kind::Run; }
};

struct PatchRequest {
  std::set<std::string> nests;  // ids of the lowered loops that may run on a device; one may contain another
  std::string only_function;    // if not empty, data is on the host at its entry and exit
  // For a reference run: by nest, the inputs that its original loop is to accumulate in a wider floating-point type.
  std::map<std::string, std::set<ir::VariableId>> wide_sums;
};

// Commands as argument lists. They are independent of each other unless they are in different stages.
struct Command {
  std::filesystem::path directory;
  std::vector<std::string> arguments;
};
using BuildStages = std::vector<std::vector<Command>>;

class Program {
 public:
  virtual ~Program() = default;

  // Every loop of the user's own code, in source order.
  virtual const std::vector<SourceLoop>& loops() const = 0;
  // `function` and all that it may call. Throws InputError if the program does not define it.
  virtual std::set<std::string> functions_reached_from(const std::string& function) const = 0;

  // How to build the unchanged program as `executable`, keeping intermediate files in `scratch`.
  virtual BuildStages build_original(const std::filesystem::path& scratch,
                                     const std::filesystem::path& executable) const = 0;

  // Writes into `folder` the patched sources, `embedded` (by name: placement.json and its kernel sources) and a build
  // file that a person can use. Returns how to build them as `executable`. Files that would not change are not
  // rewritten.
  virtual BuildStages write_patched(const PatchRequest& request, const std::map<std::string, std::string>& embedded,
                                    const std::filesystem::path& folder, const std::filesystem::path& scratch,
                                    const std::filesystem::path& executable) const = 0;
};

// Runs `executable` as the user would run the program, but so that it cannot change any file outside `folder`.
// Returns how it ended, unless it succeeded. It may add a folder beside `folder`.
using Observer = std::function<std::optional<std::string>(const std::filesystem::path& executable,
                                                          const std::filesystem::path& folder)>;

// Picks the front end by language. Without `blocks`, only loops are listed. Python learns its types through `observe`.
// Throws InputError.
std::unique_ptr<Program> open_program(const Project& project, const BlockFinder* blocks = nullptr,
                                      const Observer& observe = {});

// The whole body of a C function that `file` defines. Inputs and arrays have the names of its parameters, and an array
// has the dimensions that it is declared with. Throws InputError.
ir::Nest lower_function(const SourceFile& file, const std::string& function);

}  // namespace clocl::frontends
