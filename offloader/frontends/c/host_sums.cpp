#include "offloader/frontends/c/host_sums.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "offloader/frontends/c/host_compiler.h"

namespace clocl::frontends::c {
namespace {

struct LineArithmetic {
  bool fuses = false;
  bool multiplies = false;
  bool multiplies_vectors = false;
  bool adds = false;
  bool adds_scalars = false;

  void note(llvm::StringRef instruction) {
    const bool is_sum = instruction.startswith("vadd") || instruction.startswith("vsub");
    fuses |= instruction.contains("madd") || instruction.contains("msub");
    multiplies |= instruction.startswith("vmul");
    multiplies_vectors |= instruction.startswith("vmulp");
    adds |= is_sum;
    adds_scalars |= is_sum && instruction.drop_back().endswith("s");
  }

  // After a vector loop, the few iterations that are left over may still be fused.
  bool rounds_product() const { return fuses ? multiplies_vectors && adds_scalars : multiplies && adds; }
};

std::set<std::pair<std::string, int>> lines_that_round_products(llvm::StringRef assembly) {
  std::map<int, std::string> files;
  std::map<std::pair<std::string, int>, LineArithmetic> lines;
  std::pair<std::string, int> current;
  for (const llvm::StringRef text : llvm::split(assembly, '\n')) {
    const auto [word, operands] = llvm::getToken(text);
    const auto [first, rest] = llvm::getToken(operands);
    int file = 0;
    if (word == ".file" && llvm::to_integer(first, file)) {
      files[file] = llvm::sys::path::filename(rest.rsplit('"').first.rsplit('"').second).str();
    } else if (word == ".loc" && llvm::to_integer(first, file)) {
      current.first = files[file];
      llvm::to_integer(llvm::getToken(rest).first, current.second);
    } else if (word.startswith("v")) {
      lines[current].note(word);
    }
  }
  std::set<std::pair<std::string, int>> found;
  for (const auto& [line, arithmetic] : lines) {
    if (arithmetic.rounds_product()) found.insert(line);
  }
  return found;
}

}  // namespace

bool HostSums::rounds_product(const ir::Origin& statement) const {
  std::call_once(compiled_, [&] { lines_ = lines_that_round_products(assembly_with_lines(compiler_, source_)); });
  std::string name;
  llvm::raw_string_ostream(name).write_escaped(llvm::sys::path::filename(statement.file));
  return lines_.contains({name, statement.line});
}

}  // namespace clocl::frontends::c
