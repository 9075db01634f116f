#include "offloader/driver/recipes/workbench.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "icd/client/prefix.h"
#include "offloader/driver/project.h"
#include "offloader/frontends/fortran/extensions.h"
#include "offloader/process/files.h"
#include "offloader/process/process.h"

namespace clocl::driver::recipes {
namespace {

namespace fs = std::filesystem;
using frontends::InputError;
using frontends::SourceFile;
using frontends::fortran::is_fortran;

constexpr const char* kRewriter = "clocl-rewrite";

std::string as_command(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + quote_word(word);
  return command;
}

bool has_flag(const SourceFile& source, std::string_view start) {
  return std::ranges::any_of(source.flags, [&](const std::string& flag) { return flag.starts_with(start); });
}

}  // namespace

Workbench::Workbench(const Options& options, fs::path folder)
    : options_(options), project_(options.project), folder_(std::move(folder)) {
  const bool in_fortran = is_fortran(project_.sources[0].path);
  if (project_.compiler.empty()) project_.compiler = in_fortran ? "gfortran" : "cc";
  for (const SourceFile& source : project_.sources) {
    if (in_fortran ? is_fortran(source.path) : source.path.extension() == ".c") continue;
    throw InputError(
        fmt::format("{}: --recipes takes sources that are all Fortran or all C; compile others to objects, "
                    "and name those",
                    source.path.string()));
  }
  for (size_t source = 0; source < project_.sources.size(); ++source) list_loops(source);
  if (!adds_openmp_) return;
  // `#ifdef _OPENMP` may now choose other code.
  for (SourceFile& source : project_.sources) source.flags.emplace_back("-fopenmp");
  project_.link_flags.emplace_back("-fopenmp");
  loops_.clear();
  for (size_t source = 0; source < project_.sources.size(); ++source) list_loops(source);
}

std::string Workbench::run(Words command, const fs::path& directory) const {
  const process::ScratchFolder logs(folder_ / "logs");
  if (command[0] == kRewriter) command[0] = client::install_prefix() / "bin" / kRewriter;
  const process::Invocation invocation{
      .arguments = command, .directory = directory, .output = logs.path() / "output", .errors = logs.path() / "errors"};
  process::Exit exit;
  try {
    exit = process::run(invocation);
  } catch (const std::system_error& error) {
    if (command[0] != project_.compiler) throw;
    throw InputError(fmt::format("{}; install it, or name another compiler with --cc", error.what()));
  }
  if (exit.succeeded()) return process::read_file(invocation.output);
  std::string said = process::read_file(invocation.errors);
  if (const std::string prefix = std::string(kRewriter) + ": "; said.starts_with(prefix)) said.erase(0, prefix.size());
  throw BadVariant(said.empty() ? command[0] + " " + exit.describe() : said.substr(0, said.find_last_not_of('\n') + 1));
}

void Workbench::list_loops(size_t source) {
  const SourceFile& file = project_.sources[source];
  Words command = rewrite_command(source, {});
  command.emplace_back("--list");
  const nlohmann::json listing = nlohmann::json::parse(run(command, file.directory));
  adds_openmp_ |= listing.at("openmp") && !has_flag(file, "-fopenmp") && !has_flag(file, "-fno-openmp");
  recipes_.clear();
  for (const nlohmann::json& recipe : listing.at("recipes"))
    recipes_.push_back({recipe.at("name"), recipe.at("sizes"), recipe.at("innermost")});
  std::map<int, size_t> by_line;
  for (const nlohmann::json& entry : listing.at("loops")) {
    Loop loop{source, {file.path, entry.at("line"), entry.at("header")}, entry.at("last_line"), entry.at("routine")};
    loop.depth = entry.at("depth");
    if (by_line.contains(entry.at("parent"))) loop.parent = by_line.at(entry.at("parent"));
    for (const nlohmann::json& way : entry.at("recipes")) {
      loop.judgements.push_back(
          {way.at("recipe"), way.at("numbers"), way.at("obstacle"), way.at("reordered"), way.at("reorders_single")});
    }
    by_line[loop.origin.line] = loops_.size();
    loops_.push_back(std::move(loop));
  }
}

bool Workbench::changes(const Steps& steps, size_t source) const {
  return std::ranges::any_of(steps, [&](const Step& step) { return loops_[step.loop].source == source; });
}

Workbench::Words Workbench::rewrite_command(size_t source, const Steps& steps) const {
  const SourceFile& file = project_.sources[source];
  Words command = {kRewriter};
  for (size_t index = 0; index < file.flags.size(); ++index) {
    // Only those that can change what the source means.
    const std::string& flag = file.flags[index];
    const bool matters = flag.size() > 1 && std::string_view("IDUOfmsi").find(flag[1]) != std::string_view::npos;
    if (matters) command.push_back(flag);
    if (takes_value(flag) && ++index < file.flags.size() && matters) command.push_back(file.flags[index]);
  }
  if (options_.compiler.strict_fp) command.emplace_back("--strict-fp");
  if (options_.assume_distinct) command.emplace_back("--assume-distinct");
  if (!is_fortran(file.path) && project_.compiler != "cc") command.insert(command.end(), {"--cc", project_.compiler});
  for (size_t earlier = 0; earlier < source && is_fortran(file.path); ++earlier) {
    const SourceFile& module = project_.sources[earlier];
    command.insert(command.end(),
                   {"--module", module.directory == file.directory ? module.path : module.directory / module.path});
  }
  for (const Step& step : steps) {
    if (loops_[step.loop].source != source) continue;
    command.insert(command.end(), {"--at", fmt::format("{}:{}{}{}", loops_[step.loop].origin.line, step.recipe,
                                                       step.numbers.empty() ? "" : ":", fmt::join(step.numbers, ","))});
  }
  command.push_back(file.path);
  return command;
}

std::string Workbench::text_of(size_t source, const Steps& steps) const {
  const SourceFile& file = project_.sources[source];
  return changes(steps, source) ? run(rewrite_command(source, steps), file.directory)
                                : process::read_file(file.directory / file.path);
}

// It runs in the source's directory, as its flags may need.
Workbench::Words Workbench::compile_command(size_t source, const fs::path& copy, const fs::path& object) const {
  const SourceFile& file = project_.sources[source];
  Words command = {project_.compiler, is_fortran(file.path) ? "-I" : "-iquote",
                   (file.directory / file.path).parent_path()};
  command.insert(command.end(), file.flags.begin(), file.flags.end());
  if (is_fortran(file.path)) command.insert(command.end(), {"-J", object.parent_path()});
  command.insert(command.end(), {"-c", copy, "-o", object});
  return command;
}

Workbench::Words Workbench::link_command(const Words& objects, const fs::path& executable) const {
  Words command = {project_.linker.empty() ? project_.compiler : project_.linker};
  command.insert(command.end(), project_.sources[0].flags.begin(), project_.sources[0].flags.end());
  command.insert(command.end(), objects.begin(), objects.end());
  command.insert(command.end(), project_.link_flags.begin(), project_.link_flags.end());
  command.insert(command.end(), {"-o", executable});
  return command;
}

const fs::path& Workbench::build(const Steps& steps) try {
  if (const auto known = built_.find(steps); known != built_.end()) return known->second;
  const fs::path original = folder_ / "build-0", place = folder_ / fmt::format("build-{}", builds_++);
  fs::create_directories(place);
  Words objects;
  for (size_t source = 0; source < project_.sources.size(); ++source) {
    const SourceFile& file = project_.sources[source];
    const bool is_changed = changes(steps, source);
    objects.push_back((is_changed ? place : original) / fmt::format("{}.o", source));
    if (!is_changed && !steps.empty()) continue;
    const fs::path copy = is_changed ? place / file.path.filename() : file.path;
    if (is_changed) process::write_file(copy, text_of(source, steps));
    Words command = compile_command(source, copy, objects.back());
    if (is_fortran(file.path)) command.insert(command.end(), {"-I", original});  // recipes change no module's interface
    run(command, file.directory);
  }
  run(link_command(objects, place / "program"), project_.sources[0].directory);
  return built_[steps] = place / "program";
} catch (const BadVariant& failure) {
  if (!steps.empty()) throw;
  throw InputError(fmt::format("the program does not build:\n{}", failure.what()));
}

std::vector<std::string> Workbench::commands_for(const Steps& steps) const {
  std::vector<std::string> commands;
  for (size_t source = 0; source < project_.sources.size(); ++source) {
    if (changes(steps, source)) commands.push_back(as_command(rewrite_command(source, steps)));
  }
  return commands;
}

std::string Workbench::diff_for(const Steps& steps) const {
  std::string diff;
  for (size_t source = 0; source < project_.sources.size(); ++source) {
    Words command = rewrite_command(source, steps);
    command.emplace_back("--diff");
    if (changes(steps, source)) diff += run(command, project_.sources[source].directory);
  }
  return diff;
}

void Workbench::write_sources(const Steps& steps, const fs::path& folder, const fs::path& home) const {
  fs::create_directories(folder);
  std::string makefile =
      "# The sources are compiled in order, each from the folder where its flags were given.\nall:\n";
  const auto add = [&](const fs::path& directory, const Words& command) {
    makefile += "\t";
    for (const char letter : fmt::format("cd {} && {}\n", quote_word(directory), as_command(command)))
      makefile.append(letter == '$' ? 2 : 1, letter);
  };
  Words objects;
  for (size_t source = 0; source < project_.sources.size(); ++source) {
    const SourceFile& file = project_.sources[source];
    fs::path copy = folder / file.path.filename();
    if (fs::exists(copy)) copy.replace_filename(fmt::format("{}-{}", source + 1, file.path.filename().string()));
    process::write_file(copy, text_of(source, steps));
    copy = home / copy.filename();
    objects.push_back(copy.string() + ".o");
    add(file.directory, compile_command(source, copy, objects.back()));
  }
  add(project_.sources[0].directory, link_command(objects, home / options_.stem));
  process::write_file(folder / "Makefile", makefile);
}

}  // namespace clocl::driver::recipes
