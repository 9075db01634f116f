#include "offloader/driver/offload.h"

#include <array>
#include <future>

#include "offloader/driver/finals.h"
#include "offloader/driver/fixed_plans.h"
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
        {loop.id, loop.origin, loop.last_line, loop.function, loop.parent, subject.verdicts()[index]});
  }
  read_sources(options.project, report);
  return report;
}

void explain(const Options& options) {
  const Subject subject(options.project, options.compiler);
  const report::Report report = begin_report(options, subject);
  fmt::print("{}", options.json ? report::to_json(report) : report::to_explanation(report));
}

// The outermost loops that could be lowered hold all the others.
void dump_ir(const Options& options) {
  const std::unique_ptr<frontends::Program> program = frontends::open_program(options.project);
  for (const frontends::SourceLoop& loop : program->loops()) {
    if (loop.parent && program->loops()[*loop.parent].nest) continue;
    fmt::print("// {} [{}]\n{}\n", report::location_of(loop.origin), loop.id,
               loop.nest ? ir::to_string(*loop.nest) : "// not lowered: " + loop.obstacle.reason + "\n");
  }
}

Delivery build_unmeasured(Session& session, const search::Plan& plan, const char* reason) {
  if (plan.nests.empty()) {
    return original_because(session, session.options.mode == Options::Mode::Plan ? "the plan offloads no nest"
                                                                                 : "no nest can run on the device");
  }
  return {plan, session.builder.patched(session.patch_for(plan), session.placer.place(plan).files), reason};
}

Delivery decide(Session& session, const search::Plan& earlier) {
  if (session.options.mode == Options::Mode::Plan) {
    return build_unmeasured(session, adapt_plan(session, earlier), "the version that the plan describes");
  }
  if (session.options.mode == Options::Mode::Search) return find_fastest(session);
  if (session.subject.nests().empty()) return original_because(session, kNoCandidate);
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
      if (placed_around[index]) loop.decision += " when a guard of the loop around it fails";
    } else if (placed_around[index]) {
      loop.decision.clear();
    } else if (loop.verdict.candidate && (loop.statistics.host_runs > 0 || !loop.decision.empty())) {
      loop.decision =
          "stays on the host: " + (loop.decision.empty() ? "the search found nothing faster" : loop.decision);
    }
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

  process::throw_if_interrupted();
  session.builder.write_sources(
      session.patch_for(delivery.plan),
      report.offloaded ? session.placer.place(delivery.plan).files : decltype(Placed::files){}, folder.path() / "src",
      folder.program());
  std::filesystem::rename(delivery.executable, folder.program());
  report.seconds = session.clock.seconds();
  process::write_file(folder.path() / "plan.json", search::to_json(delivery.plan));
  process::write_file(folder.path() / "report.json", report::to_json(report));
  process::write_file(folder.path() / "report.html", report::to_html(report));
  fmt::print("{}report: {}\n", report::to_summary(report), (session.options.output / "report.html").string());
}

}  // namespace

void offload(Options options) {
  const process::Stopwatch clock;
  if (options.mode == Options::Mode::Explain) return explain(options);
  if (options.mode == Options::Mode::DumpIr) return dump_ir(options);

  const search::Plan earlier = options.mode == Options::Mode::Plan ? read_plan(options.plan) : search::Plan{};
  options.compiler.strict_fp |= earlier.strict_fp;
  if (options.compiler.only_function.empty()) options.compiler.only_function = earlier.only_function;

  process::catch_interrupts();
  const OutputFolder folder(options);
  std::future<std::vector<Device>> finding =
      std::async(std::launch::async, find_devices, options.devices, folder.work());
  const Subject subject(options.project, options.compiler);
  const std::vector<Device> devices = finding.get();
  report::Report report = begin_report(options, subject);
  Session session{options, clock, folder, subject, devices, report};
  deliver(session, decide(session, earlier));
}

}  // namespace clocl::driver
