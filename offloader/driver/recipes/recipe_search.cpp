#include "offloader/driver/recipes/recipe_search.h"

#include <fmt/format.h>
#include <strings.h>

#include <nlohmann/json.hpp>

#include "offloader/driver/recipes/recipe_trials.h"
#include "offloader/process/files.h"

namespace clocl::driver::recipes {
namespace {

report::Rewriting describe(const std::vector<Loop>& loops) {
  report::Rewriting rewriting;
  for (const Loop& loop : loops) {
    report::Rewriting::Loop& entry =
        rewriting.loops.emplace_back(report::Rewriting::Loop{loop.origin, loop.last_line, loop.routine});
    for (const Loop::Judgement& way : loop.judgements) {
      if (loop.allowed(way.recipe).empty()) {
        entry.skipped.emplace(way.recipe, way.obstacle);
      } else if (entry.allowed.empty() || entry.allowed.back() != way.recipe) {
        entry.allowed.push_back(way.recipe);
      }
    }
  }
  return rewriting;
}

void keep_to_routine(std::vector<Loop>& loops, const std::string& routine) {
  if (routine.empty()) return;
  for (Loop& loop : loops) loop.seconds = strcasecmp(loop.routine.c_str(), routine.c_str()) == 0 ? 1 : 0;
  if (std::ranges::count(loops, 1, &Loop::seconds) == 0)
    throw frontends::InputError(fmt::format("--only {}: no routine of that name has a loop", routine));
}

void record(const Steps& steps, const Workbench& workbench, report::Report& report) {
  report.offloaded = !steps.empty();
  report.rewriting->commands = workbench.commands_for(steps);
  report.rewriting->diff = workbench.diff_for(steps);
  std::set<std::string> notes;
  for (const Step& step : steps) {
    const Loop& loop = workbench.loops()[step.loop];
    report.rewriting->loops[step.loop].applied.push_back(step.words());
    for (const Loop::Judgement* way : loop.allowed(step.recipe)) {
      for (const std::string& sum : way->reordered) {
        notes.insert(fmt::format("`{}` at {} is accumulated in another order; --strict-fp forbids that.", sum,
                                 report::location_of(loop.origin)));
      }
    }
  }
  report.notes.insert(report.notes.end(), notes.begin(), notes.end());
}

std::string plan_of(const Steps& steps, const std::vector<Loop>& loops) {
  nlohmann::json list = nlohmann::json::array();
  for (const Step& step : steps) {
    const ir::Origin& origin = loops[step.loop].origin;
    list.push_back({{"file", origin.file}, {"line", origin.line}, {"recipe", step.recipe}, {"numbers", step.numbers}});
  }
  return nlohmann::json{{"version", 1}, {"recipes", list}}.dump(2, ' ', false,
                                                                nlohmann::json::error_handler_t::replace) +
         "\n";
}

void explain(const Options& options) {
  const process::ScratchFolder scratch(process::new_temporary_folder("explain"));
  const Workbench workbench(options, scratch.path());
  const report::Report report{.command = options.command, .mode = "explain", .rewriting = describe(workbench.loops())};
  fmt::print("{}", options.json ? report::to_json(report) : report::to_explanation(*report.rewriting));
}

}  // namespace

void search_recipes(const Options& options) {
  if (options.mode == Options::Mode::Explain) return explain(options);
  const process::Stopwatch clock;
  process::catch_interrupts();
  const OutputFolder folder(options);
  Workbench workbench(options, folder.work());
  keep_to_routine(workbench.loops(), options.compiler.only_function);
  report::Report report{.program = options.output / folder.program().filename(),
                        .command = options.command,
                        .mode = "recipes",
                        .rewriting = describe(workbench.loops())};
  if (workbench.adds_openmp())
    report.notes.emplace_back("-fopenmp was added, for the source's directives; -fno-openmp prevents that.");
  const Steps steps = Trials(options, clock, folder, workbench, report).search();
  record(steps, workbench, report);

  workbench.write_sources(steps, folder.new_sources(), folder.path() / "src");
  const std::filesystem::path executable = workbench.build(steps);
  report.seconds = clock.seconds();
  folder.deliver(executable, plan_of(steps, workbench.loops()), report);
}

}  // namespace clocl::driver::recipes
