// What recipes see of a language: one file as a tree with ROSE's class names, and its loops in the IR.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "offloader/frontends/frontend.h"

namespace clocl::frontends {

struct Node {
  std::string name;           // "SgFortranDo"
  size_t begin = 0, end = 0;  // bytes of the file
  std::map<std::string, std::string> attributes;
  std::vector<Node> children;
  std::set<std::string> hidden_names;  // variables that it mentions where no child shows them, as in a macro
  size_t loop = 0;                     // of a loop: what its SyntaxTree knows it by
  // These are set once the lines between statements are known.
  size_t inside = 0, inside_end = 0;  // of a list: the text of its statements and of those lines
  const Node* parent = nullptr;

  // Empty if there is none.
  const std::string& attribute(const std::string& key) const;
  bool has(const std::string& key) const { return attributes.contains(key); }
  // Its children are statements, and what lies between them is comments and directives.
  bool is_list() const { return is_list(name); }
  static bool is_list(std::string_view name) {
    return name == "SgBasicBlock" || name == "SgGlobal" || name == "SgClassDefinition";
  }
};

// Code that has no text of its own in the file.
constexpr size_t kNowhere = std::string::npos;

// The nodes of a subtree that pass `test`, outer and earlier ones first.
std::vector<const Node*> find_all(const Node& root, const std::function<bool(const Node&)>& test);
// Every variable that a subtree mentions.
std::set<std::string> names_in(const Node& root);

// Leaves the node a stretch of text, with no children but the blocks that lie in it.
void make_opaque(Node& node, std::string name);
// Macros and included files can give children that overlap or lie elsewhere. Afterwards they follow each other within
// the node: a list has merged them, and any other node is opaque under `opaque_name`.
void settle_children(Node& node, const char* opaque_name);

struct LoweredLoop {
  std::optional<ir::Nest> nest;
  std::string obstacle;  // otherwise, why not
  std::string overlap;   // if not empty: why something that the nest writes may also go by another name
};

struct ThreadUse {
  std::string obstacle;  // if not empty: why it may matter which thread runs an iteration
  std::string unseen;    // otherwise, a routine that the loop leads to and whose source was not seen, if there is one
};

// As such an obstacle. `callee` is empty if the loop names `state` itself.
inline std::string uses_thread_state(const std::string& callee, const std::string& state) {
  return (callee.empty() ? "it uses " : "it calls `" + callee + "`, which uses ") + state +
         ", so it may matter which thread runs an iteration";
}

constexpr int64_t kMostRoom = INT32_MAX;

// A loop that counts has the attributes `counter` and `type`, and `step` if that is a constant. `room` is how far the
// counter can go past those of its bounds that are constants, up to kMostRoom. Any other loop has `irregular`, with the
// reason.
class SyntaxTree {
 public:
  virtual ~SyntaxTree() = default;

  // An SgGlobal over the whole text. A block that has no braces starts and ends at the tokens around it.
  virtual Node root() const = 0;
  virtual LoweredLoop lower(const Node& loop) = 0;
  // Whether the loop, or a routine that it leads to, uses what the program keeps for each thread.
  virtual ThreadUse thread_state_in(const Node& loop) const = 0;
  // Whether the name means anything in the file or in what it includes.
  virtual bool knows_name(const std::string& name) const = 0;
};

}  // namespace clocl::frontends
