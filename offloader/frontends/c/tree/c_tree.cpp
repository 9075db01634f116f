#include "offloader/frontends/c/tree/c_tree.h"

#include <clang/Frontend/ASTUnit.h>

#include "offloader/frontends/c/charset.h"
#include "offloader/frontends/c/parsed_program.h"
#include "offloader/frontends/c/source_text.h"
#include "offloader/frontends/c/tree/nodes.h"
#include "offloader/frontends/c/tree/overlap.h"
#include "offloader/frontends/c/tree/thread_state.h"
#include "offloader/frontends/scratch_copy.h"

namespace clocl::frontends::c {
namespace {

// The offloader tests a nest's requirements before each run, and rewritten source cannot. It takes for granted that
// counters do not wrap, and has no limit on a local array. Any other stands for code that the nest leaves out.
bool needs_guard(const ir::Requirement& requirement) {
  const std::string& reason = requirement.reason;
  return reason.find("may wrap around") == reason.npos && !reason.ends_with(" elements");
}

class CTree final : public SyntaxTree {
 public:
  CTree(std::unique_ptr<ScratchCopy> file, Project project)
      : file_(std::move(file)),
        project_(std::move(project)),
        units_(project_),
        nodes_(nodes_of(unit())),
        threads_(unit()) {}

  Node root() const override { return nodes_.root; }

  LoweredLoop lower(const Node& loop) override {
    if (!lowered_) lowered_ = lower_loops(project_, units_);
    const clang::Stmt& stmt = *nodes_.loops.at(loop.loop);
    for (size_t index = 0; index < lowered_->loops.size(); ++index) {
      if (&without_attributes(*lowered_->sites[index].statements.front()) != &stmt) continue;
      const SourceLoop& found = lowered_->loops[index];
      if (!found.nest) return {.obstacle = found.obstacle.reason};
      const auto guarded = std::ranges::find_if(found.nest->requirements, needs_guard);
      if (guarded != found.nest->requirements.end()) return {.obstacle = guarded->reason};
      return {found.nest, "", find_overlap(*found.nest, stmt, unit())};
    }
    return {.obstacle = "it is not in the body of a function"};
  }

  ThreadUse thread_state_in(const Node& loop) const override {
    return threads_.reached_by(*nodes_.loops.at(loop.loop));
  }

  bool knows_name(const std::string& name) const override { return unit().Idents.find(name) != unit().Idents.end(); }

 private:
  const clang::ASTContext& unit() const { return units_.units()[0]->getASTContext(); }

  std::unique_ptr<ScratchCopy> file_;
  Project project_;
  TranslationUnits units_;
  Nodes nodes_;
  ThreadState threads_;
  std::optional<LoweredLoops> lowered_;
};

}  // namespace

Decoded decoded(const SourceFile& source, const std::string& bytes) {
  const std::string charset = input_charset(source);
  if (charset.empty()) return {bytes};
  const ScratchCopy copy(source.path, bytes);
  const auto seen = files_in_charset(charset)->getBufferForFile(copy.path().string());
  if (seen && to_charset((*seen)->getBuffer(), charset) == bytes) return {(*seen)->getBuffer().str(), charset};
  throw InputError(source.path.string() + ": not all of it can be written back in " + charset +
                   "; convert it to UTF-8 with iconv");
}

std::string encoded(std::string_view text, const std::string& charset) { return to_charset(text, charset); }

std::unique_ptr<SyntaxTree> parse_c_tree(const SourceFile& source, std::string_view text, const std::string& compiler) {
  auto copy = std::make_unique<ScratchCopy>(source.path, encoded(text, input_charset(source)));
  const std::string scratch_name = copy->path();
  SourceFile stand_in{scratch_name, source.directory, {"-iquote", (source.directory / source.path).parent_path()}};
  for (const std::string& flag : source.flags) {
    // The loops are wanted with their sequential meaning, but the code is that which `#ifdef _OPENMP` chooses.
    stand_in.flags.push_back(flag == "-fopenmp" || flag.starts_with("-fopenmp=") ? "-D_OPENMP=201511" : flag);
  }
  try {
    return std::make_unique<CTree>(std::move(copy), Project{.sources = {stand_in}, .compiler = compiler});
  } catch (const InputError& error) {
    llvm::SmallVector<llvm::StringRef> pieces;
    llvm::StringRef(error.what()).rtrim().split(pieces, scratch_name);
    throw InputError(llvm::join(pieces, source.path.string()));
  }
}

}  // namespace clocl::frontends::c
