// Finds every loop of the user's code, names it, and has it lowered.
#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/ASTUnit.h>
#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include "offloader/frontends/c/lowering/instantiation.h"
#include "offloader/frontends/c/lowering/lowerer.h"
#include "offloader/frontends/c/lowering/pragmas.h"
#include "offloader/frontends/c/lowering/usual_values.h"
#include "offloader/ir/print.h"

namespace clocl::frontends::c {
namespace lowering {
namespace {

class LoopFinder {
 public:
  LoopFinder(const Project& project, const TranslationUnits& units) : units_(units), usual_(units) {
    for (size_t unit = 0; unit < units.units().size(); ++unit) {
      const clang::ASTContext& context = units.units()[unit]->getASTContext();
      sources_.try_emplace(&context, context, project.sources[unit]);
    }
  }

  LoweredLoops run() {
    for (unit_ = 0; unit_ < units_.units().size(); ++unit_) {
      search(*context().getTranslationUnitDecl());
    }
    for (const auto& [text, copies] : copies_) reconcile(copies);
    for (size_t index = 0; index < found_.loops.size(); ++index) note_usual_values(index);
    return std::move(found_);
  }

 private:
  struct Function {
    const clang::FunctionDecl& declaration;
    std::optional<VariableUses> uses;
  };

  clang::ASTContext& context() const { return units_.units()[unit_]->getASTContext(); }
  SourceMap& source() { return sources_.at(&context()); }

  void search(const clang::Decl& declaration) {
    if (!llvm::isa<clang::TranslationUnitDecl>(declaration) && !source().is_users(declaration.getLocation())) return;
    if (!seen_.insert(&declaration).second) return;
    if (const auto* functions = llvm::dyn_cast<clang::FunctionTemplateDecl>(&declaration)) {
      for (const clang::FunctionDecl* instance : functions->specializations())
        search(instance->getDefinition() != nullptr ? *instance->getDefinition() : *instance);
    } else if (const auto* classes = llvm::dyn_cast<clang::ClassTemplateDecl>(&declaration)) {
      for (const clang::CXXRecordDecl* instance : classes->specializations()) search(*instance);
    } else if (const auto* companion = llvm::dyn_cast<clang::FriendDecl>(&declaration)) {
      if (companion->getFriendDecl() != nullptr) search(*companion->getFriendDecl());
    } else if (declaration.isTemplated()) {
      return;
    } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      Function state{*function};
      if (!function->doesThisDeclarationHaveABody() || function->isDefaulted()) return;
      usual_.add(*function);
      search(function->getBody(), state, std::nullopt);
    } else if (llvm::isa<clang::VarDecl>(declaration)) {
      usual_.add(declaration);
    } else if (const auto* scope = llvm::dyn_cast<clang::DeclContext>(&declaration)) {
      for (const clang::Decl* inner : scope->decls()) search(*inner);
    }
  }

  void search(const clang::Stmt* stmt, Function& function, std::optional<size_t> parent) {
    if (stmt == nullptr) return;
    if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(stmt)) return search(*lambda->getLambdaClass());
    if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(stmt)) {
      for (const clang::Decl* declaration : declarations->decls()) {
        if (llvm::isa<clang::RecordDecl>(declaration)) search(*declaration);
      }
    }
    const Pragmas pragmas = pragmas_before(*stmt, units_.facts(unit_));
    const llvm::SaveAndRestore skipped(skipped_, skipped_ || pragmas.skip);
    if (loop_body(*stmt) != nullptr) parent = add_loop(*stmt, function, parent);
    const llvm::SaveAndRestore in_threads(
        in_threads_, in_threads_ || (pragmas.starts_threads && !llvm::isa<clang::AttributedStmt>(stmt)));
    for (const clang::Stmt* child : stmt->children()) search(child, function, parent);
  }

  size_t add_loop(const clang::Stmt& stmt, Function& function, std::optional<size_t> parent) {
    SourceLoop loop{
        .origin = source().origin(stmt),
        .last_line = source().line_of(context().getSourceManager().getExpansionRange(stmt.getEndLoc()).getEnd()),
        .function = function_name(function.declaration),
        .parent = parent,
        .skipped = skipped_,
        .host_fuses = units_.facts(unit_).host_fuses,
        .host_rounds_product = std::bind_front(&HostSums::rounds_product, units_.facts(unit_).host_sums)};
    LoopSite site{unit_, &function.declaration, &stmt};
    ValueSources value_sources;
    try {
      LoweredNest lowered = lower(stmt, function);
      loop.nest = std::move(lowered.nest);
      site.binding = std::move(lowered.binding);
      value_sources = std::move(lowered.sources);
    } catch (const Refusal& refusal) {
      loop.obstacle = refusal.obstacle;
    }
    site.binding.instantiation = instantiation_test(function.declaration);

    // A header's loop is met once in each unit that includes it, and is listed once.
    const clang::SourceManager& files = context().getSourceManager();
    const auto [file, offset] = files.getDecomposedExpansionLoc(stmt.getBeginLoc());
    const clang::FileEntry* entry = files.getFileEntryForID(file);
    std::vector<size_t>& copies =
        copies_[{entry != nullptr ? entry->getUniqueID() : llvm::sys::fs::UniqueID(0, 0), offset,
                 files.getSpellingLineNumber(stmt.getBeginLoc()), files.getSpellingColumnNumber(stmt.getBeginLoc())}];
    const std::string instance = instance_name(function.declaration);
    for (const size_t earlier : copies) {
      if (found_.sites[earlier].unit == unit_ || instance_name(*found_.sites[earlier].function) != instance) continue;
      if (describe(found_.loops[earlier], found_.sites[earlier]) != describe(loop, site)) {
        withdraw(earlier, "the sources that include it give it different meanings",
                 "make its function the same in all of them");
      }
      return earlier;
    }
    loop.id = new_id(loop.function, source().fingerprint(stmt));
    copies.push_back(found_.loops.size());
    found_.loops.push_back(std::move(loop));
    found_.sites.push_back(std::move(site));
    value_sources_.push_back(std::move(value_sources));
    return copies.back();
  }

  LoweredNest lower(const clang::Stmt& stmt, Function& function) {
    const auto refuse = [&](const char* reason, const char* remedy) {
      throw Refusal{{source().origin(stmt), reason, remedy}};
    };
    if (!source().is_one_stretch(stmt))
      refuse("it is only part of a macro's text, where nothing can be inserted", "write the loop outside the macro");
    if (function.declaration.isConstexpr() && !clang::isLambdaCallOperator(&function.declaration)) {
      refuse("its function is `constexpr`, and so cannot start a kernel", "leave out `constexpr`");
    }
    if (!function.uses) function.uses.emplace(function.declaration);
    if (!function.uses->knows(stmt)) refuse("it is inside an expression that is not evaluated", "");
    if (function.uses->is_jumped_into(stmt)) refuse("a `goto` jumps into it", "enter the loop at its start");
    if (in_threads_) refuse("it runs inside OpenMP's threads", "compile without -fopenmp");
    return lower_nest({units_, sources_, unit_, function.declaration, *function.uses, stmt});
  }

  void note_usual_values(size_t index) {
    std::optional<ir::Nest>& nest = found_.loops[index].nest;
    if (!nest) return;
    auto value = found_.sites[index].binding.values.begin();
    for (ir::Variable& variable : nest->variables) {
      if (!variable.input) continue;
      const auto source = value_sources_[index].find((value++)->read);
      if (source == value_sources_[index].end() || !ir::is_integer(variable.type)) continue;
      variable.usual = usual_.of(*source->second.first, *source->second.second);
    }
  }

  // One text can be patched for several loops only if a test tells them apart.
  void reconcile(const std::vector<size_t>& copies) {
    std::set<std::string> tests;
    for (const size_t index : copies) tests.insert(found_.sites[index].binding.instantiation);
    for (const size_t index : copies) {
      if (copies.size() == 1) {
        found_.sites[index].binding.instantiation.clear();
      } else if (tests.size() != copies.size() || tests.contains("")) {
        withdraw(index, "its text is compiled several times, in ways that cannot be told apart there",
                 "give the template's arguments names that are visible at the loop");
      }
    }
  }

  void withdraw(size_t index, std::string reason, std::string remedy) {
    SourceLoop& loop = found_.loops[index];
    if (!loop.nest) return;
    loop.nest.reset();
    loop.obstacle = {loop.origin, std::move(reason), std::move(remedy)};
  }

  static std::string describe(const SourceLoop& loop, const LoopSite& site) {
    std::string text = loop.nest ? ir::to_string(*loop.nest) : "";
    for (const Binding::Value& value : site.binding.values) text += value.read + "\n";
    return text + fmt::format("{} {}", fmt::join(site.binding.addresses, "\n"), loop.host_fuses);
  }

  std::string new_id(const std::string& function, uint64_t fingerprint) {
    std::string id;
    for (const char letter : function) {
      if (llvm::isAlnum(letter) || !id.ends_with('_')) id += llvm::isAlnum(letter) ? letter : '_';
    }
    id += fmt::format("{}{:05x}", id.ends_with('_') ? "" : "_", fingerprint & 0xfffff);
    const int repeats = ++ids_[id];
    return repeats == 1 ? id : fmt::format("{}_{}", id, repeats);
  }

  const TranslationUnits& units_;
  UsualValues usual_;
  std::map<const clang::ASTContext*, SourceMap> sources_;
  size_t unit_ = 0;
  bool skipped_ = false;     // around the present statement
  bool in_threads_ = false;  // likewise
  std::set<const clang::Decl*> seen_;
  std::map<std::tuple<llvm::sys::fs::UniqueID, unsigned, unsigned, unsigned>, std::vector<size_t>>
      copies_;  // by where their text is
  std::map<std::string, int> ids_;
  LoweredLoops found_;
  std::vector<ValueSources> value_sources_;  // by loop
};

}  // namespace
}  // namespace lowering

LoweredLoops lower_loops(const Project& project, const TranslationUnits& units) {
  return lowering::LoopFinder(project, units).run();
}

}  // namespace clocl::frontends::c
