#include "offloader/frontends/c/host/build_recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "icd/client/prefix.h"
#include "offloader/frontends/c/host/launch_text.h"
#include "offloader/frontends/c/host_compiler.h"

namespace clocl::frontends::c::host {
namespace {

using Words = std::vector<std::string>;
using Path = std::filesystem::path;

// In a Makefile's commands, these stand for its variables.
constexpr std::string_view kCompilerMark = "\1";
constexpr std::string_view kPrefixMark = "\2";
constexpr std::string_view kLinkerMark = "\3";

std::string compiler_path(const Project& project) {
  const std::string compiler = host_compiler(project);
  return compiler.find('/') == std::string::npos ? compiler : std::filesystem::absolute(compiler).string();
}

std::string linker_path(const Project& project) {
  return project.linker.empty() ? compiler_path(project) : project.linker;
}

void extend(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

Path object_of(const Project& project, size_t unit, const Path& scratch) {
  return scratch / fmt::format("{}-{}.o", unit, project.sources[unit].path.stem().string());
}

Words compile_command(const std::string& compiler, const SourceFile& source, const Words& flags, const Path& file,
                      const Path& object) {
  Words words = {compiler};
  if (std::ranges::none_of(flags, [](const std::string& flag) { return flag.starts_with("-O"); })) {
    words.emplace_back("-O2");
  }
  extend(words, flags);
  extend(words, {"-x", is_cxx(source) ? "c++" : "c", "-c", file, "-o", object});
  return words;
}

// `ours` comes between the objects and the user's libraries.
Words link_command(const std::string& linker, const Project& project, const Path& scratch, const Words& ours,
                   const Path& executable) {
  Words words = {linker};
  for (const std::string& flag : project.sources.front().flags) {
    if (flag.starts_with("-f") || flag.starts_with("-O") || flag == "-pthread") words.push_back(flag);
  }
  for (size_t unit = 0; unit < project.sources.size(); ++unit) words.push_back(object_of(project, unit, scratch));
  extend(words, ours);
  for (const std::string& flag : project.link_flags) {
    const std::string option = flag.starts_with("-L") ? "-L" : "";
    const std::string path = flag.substr(option.size());
    words.push_back(std::filesystem::exists(path) ? option + std::filesystem::absolute(path).string() : flag);
  }
  extend(words, {"-o", executable});
  return words;
}

// Sends the making and destroying of plans through support/c/interpose_fftw.h, in objects without source too.
std::string wrapping_option(const std::string& planner) {
  std::string option = fmt::format("-Wl,--wrap={}_destroy_plan", planner);
  for (const char* family : {"dft", "dft_r2c", "dft_c2r"}) {
    option += fmt::format(",--wrap={0}_plan_{1},--wrap={0}_plan_many_{1}", planner, family);
    for (const int rank : {1, 2, 3}) option += fmt::format(",--wrap={}_plan_{}_{}d", planner, family, rank);
  }
  return option;
}

std::string make_word(std::string_view word) {
  if (word == kCompilerMark) return "$(COMPILER)";
  if (word == kLinkerMark) return "$(LINKER)";
  if (word.starts_with(kPrefixMark)) return "$(CLOCL)" + make_word(word.substr(kPrefixMark.size()));
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || std::string_view("+,-./:=@_").find(c) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? "'\\''" : c == '$' ? "$$" : std::string(1, c);
  return text + "'";
}

// In the value of a variable, unlike in a command, `#` starts a comment.
std::string make_value(std::string_view word) {
  std::string text;
  for (const char c : make_word(word)) text += c == '#' ? "\\#" : std::string(1, c);
  return text;
}

}  // namespace

BuildStages original_build(const Project& project, const Path& scratch, const Path& executable) {
  const std::string compiler = compiler_path(project);
  BuildStages stages(2);
  for (size_t unit = 0; unit < project.sources.size(); ++unit) {
    const SourceFile& source = project.sources[unit];
    stages[0].push_back({source.directory, compile_command(compiler, source, source.flags, source.path,
                                                           object_of(project, unit, scratch))});
  }
  stages[1].push_back({scratch, link_command(linker_path(project), project, scratch, {}, executable)});
  return stages;
}

BuildStages PatchedBuild::stages(const Tools& tools, const Path& scratch, const Path& executable) const {
  const auto& [compiler, linker, prefix] = tools;
  BuildStages result(2);
  for (size_t unit = 0; unit < project.sources.size(); ++unit) {
    const SourceFile& source = project.sources[unit];
    Words flags = tree.flags_of(source);
    // The user's warnings have been heard on the original; -Werror must not fail on what was added to it.
    if (uses_clocl) extend(flags, {"-w", "-iquote", ".", "-idirafter", prefix + "/include"});
    result[0].push_back({{},
                         compile_command(compiler, source, flags, *tree.copy_of(source.directory / source.path),
                                         object_of(project, unit, scratch))});
  }
  Words support;
  if (uses_clocl) {
    const Path start = scratch / "clocl_start.o";
    result[0].push_back(
        {{}, {compiler, "-fPIC", "-I", prefix + "/include", "-x", "c", "-c", kStartSource, "-o", start}});
    support = {start,
               "-Wl,--undefined=clocl_executable",
               prefix + "/lib/libclocl-heap.a",
               prefix + "/lib/libclocl-offload.so",
               "-Xlinker",
               "-rpath",
               "-Xlinker",
               prefix + "/lib"};
    for (const std::string& planner : planners) support.push_back(wrapping_option(planner));
  }
  result[1].push_back({{}, link_command(linker, project, scratch, support, executable)});
  return result;
}

BuildStages PatchedBuild::commands(const Path& folder, const Path& scratch, const Path& executable) const {
  BuildStages result =
      stages({compiler_path(project), linker_path(project), client::install_prefix()}, scratch, executable);
  for (auto& stage : result) {
    for (Command& command : stage) command.directory = folder;
  }
  return result;
}

// One rule that always runs: make cannot name every file that a compiler can.
std::string PatchedBuild::makefile(const std::string& name) const {
  std::string text =
      fmt::format("# Written by clocl-offload. `make` builds the program in this folder.\nCOMPILER = {}\n",
                  make_value(compiler_path(project)));
  text += fmt::format("LINKER = {}\n", make_value(project.linker.empty() ? kCompilerMark : project.linker));
  if (uses_clocl) text += fmt::format("CLOCL = {}\n", make_value(client::install_prefix().string()));
  text += "\n.PHONY: program\nprogram:\n\tmkdir -p .objects\n";
  const bool is_taken = std::ranges::any_of(tree.folders(), [&](const Path& each) { return *each.begin() == name; });
  const Tools variables{std::string(kCompilerMark), std::string(kLinkerMark), std::string(kPrefixMark)};
  for (const auto& stage :
       stages(variables, ".objects", "./" + name + (is_taken || name == kKernelFolder ? ".out" : ""))) {
    for (const Command& command : stage) {
      Words words;
      std::ranges::transform(command.arguments, std::back_inserter(words), make_word);
      text += fmt::format("\t{}\n", fmt::join(words, " "));
    }
  }
  return text;
}

}  // namespace clocl::frontends::c::host
