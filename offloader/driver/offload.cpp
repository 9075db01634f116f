#include "offloader/driver/offload.h"

#include <algorithm>
#include <array>
#include <future>
#include <span>

#include "offloader/blocks/database.h"
#include "offloader/blocks/finder.h"
#include "offloader/driver/boards.h"
#include "offloader/driver/consent.h"
#include "offloader/driver/finals.h"
#include "offloader/driver/fixed_plans.h"
#include "offloader/driver/nodes.h"
#include "offloader/driver/runner.h"
#include "offloader/driver/tuning.h"
#include "offloader/ir/print.h"

namespace clocl::driver {
namespace {

// A loop's file is named as its compiler saw it.
void read_sources(const frontends::Project& project, report::Report& report) {
  for (const report::Loop& loop : report.loops) {
    for (const frontends::SourceFile& source : project.sources) {
      if (report.sources.contains(loop.origin.file)) break;
      if (const auto file = source.directory / loop.origin.file; std::filesystem::is_regular_file(file)) {
        report.sources[loop.origin.file] = process::read_file(file);
      }
    }
  }
}

report::Report begin_report(const Options& options, const Subject& subject) {
  report::Report report{
      .command = options.command,
      .mode = std::array{"search", "offload-all", "plan", "explain", "explain"}.at(static_cast<size_t>(options.mode))};
  for (size_t index = 0; index < subject.verdicts().size(); ++index) {
    const frontends::SourceLoop& loop = subject.loop(index);
    report.loops.push_back(
        {loop.id, loop.origin, loop.last_line, loop.function, loop.parent, subject.verdicts()[index], loop.kind});
  }
  if (const auto note = review_xclbin(options, subject)) report.notes.push_back(*note);
  accept_named_blocks(options, report);
  read_sources(options.project, report);
  return report;
}

// An explanation needs no device, but only a CMA itself can say what fits it.
std::vector<Device> devices_to_explain(const Options& options) try {
  if (options.devices.empty()) return {};
  const process::ScratchFolder scratch(process::new_temporary_folder("explain"));
  return find_devices(options.devices, scratch.path());
} catch (const frontends::InputError&) {
  return {};
}

void explain(const Options& options) {
  Subject subject(options.project, options.compiler, observer_for(options));
  subject.offer_streams(devices_to_explain(options));
  const report::Report report = begin_report(options, subject);
  fmt::print("{}", options.json ? report::to_json(report) : report::to_explanation(report));
}

// The outermost loops that could be lowered hold all the others.
void dump_ir(const Options& options) {
  const std::unique_ptr<frontends::Program> program =
      frontends::open_program(options.project, options.compiler.blocks.get(), observer_for(options));
  for (const frontends::SourceLoop& loop : program->loops()) {
    if (loop.parent && program->loops()[*loop.parent].nest) continue;
    fmt::print("// {} [{}]\n{}\n", report::location_of(loop.origin), loop.id,
               loop.nest ? ir::to_string(*loop.nest) : "// not lowered: " + loop.obstacle.reason + "\n");
  }
}

Delivery build_unmeasured(Session& session, search::Plan plan, const char* reason) {
  if (session.options.split) plan = split_plan(session, std::move(plan));
  if (plan.nests.empty()) {
    if (session.options.mode == Options::Mode::Plan) return original_because(session, "the plan offloads no nest");
    const bool waits = std::ranges::any_of(session.report.loops, &report::Loop::needs_consent);
    return original_because(session,
                            waits ? "no nest can run on the device without consent" : "no nest can run on the device");
  }
  return {plan, session.builder.patched(session.patch_for(plan), session.placer.place(plan).files), reason};
}

Delivery decide(Session& session, const search::Plan& earlier) {
  if (session.options.mode == Options::Mode::Plan) {
    return build_unmeasured(session, adapt_plan(session, earlier), "the version that the plan describes");
  }
  if (session.options.mode == Options::Mode::Search) return find_fastest(session);
  if (session.subject.nests().empty()) return original_because(session, kNoCandidate);
  ask_for_consent(session, session.subject.nests());
  return build_unmeasured(session, plan_everything(session, session.devices[0], true),
                          "a version with every legal nest offloaded");
}

void record_decisions(const Subject& subject, const search::Plan& plan, report::Report& report) {
  std::vector<const report::Loop*> placed_around(report.loops.size());
  for (size_t index = 0; index < report.loops.size(); ++index) {
    report::Loop& loop = report.loops[index];
    if (loop.parent) {
      const report::Loop& parent = report.loops[*loop.parent];
      placed_around[index] = parent.placed ? &parent : placed_around[*loop.parent];
    }
    if (const auto planned = plan.nests.find(loop.id); planned != plan.nests.end()) {
      loop.placed = planned->second;
      loop.verdict.candidate = subject.candidate(index, loop.placed->choices);
      loop.decision = "runs on " + loop.placed->device.name;
      if (loop.placed->follows_data) loop.decision += " when its data is there, to save copying it";
      if (placed_around[index])
        loop.decision += " when a guard of the " + report::noun_of(placed_around[index]->kind) + " around it fails";
    } else if (placed_around[index]) {
      loop.decision.clear();
    } else if (loop.verdict.candidate && (loop.statistics.host_runs > 0 || !loop.decision.empty())) {
      loop.decision =
          "stays on the host: " + (loop.decision.empty() ? "the search found nothing faster" : loop.decision);
    }
  }
}

// One of `nests` that calls the loop's function, if together they make all of its calls. A loop with more of the time
// than they have has other callers too.
const report::Loop* caller_among(const std::vector<size_t>& nests, size_t index, const Subject& subject,
                                 const report::Report& report) {
  constexpr double kNoiseInShares = 1.05;
  const report::Loop& loop = report.loops[index];
  const report::Loop* caller = nullptr;
  double share = 0;
  for (const size_t nest : nests) {
    if (report.loops[nest].function == loop.function || !subject.inlines(nest, index)) continue;
    caller = &report.loops[nest];
    share += caller->share.value_or(0);
  }
  return loop.share && *loop.share <= kNoiseInShares * share ? caller : nullptr;
}

void record_callees(const Subject& subject, report::Report& report) {
  std::vector<size_t> blocks, generated;
  for (const size_t nest : subject.nests()) {
    if (report.loops[nest].placed) (report.loops[nest].runs_as_block() ? blocks : generated).push_back(nest);
  }
  for (size_t index = 0; index < report.loops.size(); ++index) {
    report::Loop& loop = report.loops[index];
    if (loop.placed) continue;
    if (const report::Loop* block = caller_among(blocks, index, subject, report)) {
      loop.called_by_block = true;
      loop.decision = fmt::format("the block at {} takes its place", report::location_of(block->origin));
    } else if (const report::Loop* caller = caller_among(generated, index, subject, report)) {
      loop.decision = fmt::format("runs on the device, as a part of the {} at {}", report::noun_of(caller->kind),
                                  report::location_of(caller->origin));
    }
  }
}

// For the device that each block runs on or was best on, and else for the first that could run it.
void record_libraries(Session& session) {
  std::span<const Device> devices = session.devices;
  if (session.options.mode == Options::Mode::OffloadAll) devices = devices.first(1);
  for (size_t index = 0; index < session.report.loops.size(); ++index) {
    const compiler::Block* block = session.subject.block(index);
    if (block == nullptr) continue;
    report::Loop& loop = session.report.loops[index];
    const std::string& wanted = loop.runs_as_block() ? loop.placed->device.name : loop.block.gain.device;
    std::string obstacle;
    for (const Device& device : devices) {
      if (const auto unfit = block->candidate->unfit_for(device.target)) {
        obstacle = fmt::format("it cannot run on {}: {}", device.name.name, *unfit);
      } else if (loop.block.library.empty() || device.name.name == wanted) {
        loop.block.library = session.subject.library_of(index, device.target);
      }
    }
    if (loop.block.library.empty()) loop.block.rejection = obstacle;
  }
}

// Modelled time cannot compete with measured time. Returns a note for each device that is left out.
std::vector<std::string> keep_comparable(std::vector<Device>& devices) {
  const auto is_simulated = [](const Device& device) { return device.target.is_simulated_cma(); };
  if (std::ranges::all_of(devices, is_simulated)) return {};
  std::vector<std::string> notes;
  for (const Device& device : devices) {
    if (!is_simulated(device)) continue;
    notes.push_back(fmt::format(
        "{} is simulated, so it was left out of a search that measures. To use it, give --devices 'type = cma'.",
        device.name.name));
  }
  std::erase_if(devices, is_simulated);
  return notes;
}

void record_simulation(Session& session, const search::Plan& plan) {
  for (const Device& device : session.devices) {
    const auto is_there = [&](const auto& nest) { return nest.second.device == device.name; };
    if (!device.target.is_simulated_cma() || std::ranges::none_of(plan.nests, is_there)) continue;
    session.report.simulated = true;
    session.report.notes.insert(session.report.notes.begin(),
                                "The CMA is a simulator, so in real time this program is slower than compiled loops "
                                "on the host. Its figures are modelled, and no speed-up was measured.");
  }
}

void deliver(Session& session, const Delivery& delivery) {
  const OutputFolder& folder = session.folder;
  report::Report& report = session.report;
  report.program = session.options.output / folder.program().filename();
  report.offloaded = !delivery.plan.nests.empty();
  report.reason = delivery.reason;
  for (const Device& device : session.devices) report.devices.push_back(device.name);
  record_decisions(session.subject, delivery.plan, report);
  record_callees(session.subject, report);
  record_libraries(session);
  record_simulation(session, delivery.plan);

  session.builder.write_sources(
      session.patch_for(delivery.plan),
      report.offloaded ? session.placer.place(delivery.plan).files : decltype(Placed::files){}, folder.new_sources(),
      folder.program());
  report.seconds = session.clock.seconds();
  folder.deliver(delivery.executable, search::to_json(delivery.plan), report);
}

}  // namespace

void offload(Options options) {
  process::Stopwatch clock;
  if (options.uses_blocks()) options.compiler.blocks = blocks::finder_for(blocks::installed_patterns());
  if (!options.xclbin.empty()) options.compiler.xclbin = read_xclbin(options.xclbin);
  if (options.mode == Options::Mode::Explain) return explain(options);
  if (options.mode == Options::Mode::DumpIr) return dump_ir(options);

  const search::Plan earlier = options.mode == Options::Mode::Plan ? read_plan(options.plan) : search::Plan{};
  options.compiler.strict_fp |= earlier.strict_fp;
  if (options.compiler.only_function.empty()) options.compiler.only_function = earlier.only_function;

  process::catch_interrupts();
  const OutputFolder folder(options);
  std::future<std::vector<Device>> finding =
      std::async(std::launch::async, find_candidate_devices, std::cref(options), folder.work());
  Subject subject(options.project, options.compiler, observer_for(options, &folder));
  std::vector<Device> devices = finding.get();
  const auto left_out = options.mode == Options::Mode::Search ? keep_comparable(devices) : std::vector<std::string>{};
  subject.offer_streams(devices);
  report::Report report = begin_report(options, subject);
  report.notes.insert(report.notes.end(), left_out.begin(), left_out.end());
  Session session{options, clock, folder, subject, devices, report};
  deliver(session, decide(session, earlier));
}

}  // namespace clocl::driver
