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
  std::string compiler;                 // empty: the language's usual one
};

struct SourceLoop {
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

// Picks the front end by the first source's extension. Throws InputError.
std::unique_ptr<Program> open_program(const Project& project);

}  // namespace clocl::frontends
