#include "offloader/driver/fixed_plans.h"

#include <algorithm>

#include "offloader/driver/partners.h"

namespace clocl::driver {
namespace {

const Device& closest_device(const std::vector<Device>& devices, const search::DeviceName& wanted) {
  return *std::ranges::max_element(devices, {}, [&](const Device& device) {
    return std::pair(device.name.name == wanted.name, device.name.type == wanted.type);
  });
}

}  // namespace

search::Plan plan_everything(const Session& session, const Device& device, bool with_inner_nests) {
  const Subject& subject = session.subject;
  search::Plan plan = session.empty_plan();
  plan.small_runs_on_host = false;
  subject.schedule(with_inner_nests ? subject.nests() : subject.outermost_nests(), device.target, process::kNoLimit);
  std::set<size_t> covered;
  for (const size_t nest : subject.nests()) {
    process::throw_if_interrupted();
    if (const std::optional<size_t> outer = subject.outer_nest(nest); outer && covered.contains(*outer)) {
      covered.insert(nest);
    } else if (const auto reason = subject.candidate(nest)->unfit_for(device.target)) {
      session.report.loops[nest].decision = fmt::format("cannot run on {}: {}", device.name.name, *reason);
    } else {
      plan.nests[subject.loop(nest).id] = {device.name};
      if (!with_inner_nests) covered.insert(nest);
    }
  }
  return plan;
}

search::Plan read_plan(const std::filesystem::path& file) {
  const std::string text = process::read_file(file);
  try {
    return search::plan_from_json(text);
  } catch (const std::runtime_error& error) {
    throw frontends::InputError(fmt::format("cannot use the plan {}: {}", file.string(), error.what()));
  }
}

search::Plan adapt_plan(const Session& session, const search::Plan& earlier) {
  search::Plan plan = session.empty_plan();
  plan.start_before_main |= earlier.start_before_main;
  plan.small_runs_on_host = earlier.small_runs_on_host;
  std::set<std::string> changes;
  bool any_found = false;
  for (auto [id, planned] : earlier.nests) {
    const std::optional<size_t> nest = session.subject.find_nest(id);
    if (!nest || !session.subject.candidate(*nest, planned.choices)) {
      changes.insert(
          fmt::format("The plan's nest {} is gone, has changed or cannot be offloaded, and is left out.", id));
      continue;
    }
    any_found = true;
    const Device& device = closest_device(session.devices, planned.device);
    if (const auto reason = session.subject.candidate(*nest, planned.choices)->unfit_for(device.target)) {
      changes.insert(fmt::format("The plan's nest {} stays on the host: {}.", id, *reason));
      continue;
    }
    if (device.name.name != planned.device.name) {
      changes.insert(fmt::format("The plan was made for {}, and now uses {}.", planned.device.name, device.name.name));
    }
    planned.device = device.name;
    if (const auto note = adapt_partners(session.subject, session.devices, id, planned)) changes.insert(*note);
    plan.nests[id] = planned;
  }
  if (!any_found && !earlier.nests.empty()) {
    throw frontends::InputError(fmt::format(
        "the plan {} names no nest of this program\nSearch again without --plan; --explain shows the nests' ids.",
        session.options.plan.string()));
  }
  session.report.notes.insert(session.report.notes.end(), changes.begin(), changes.end());
  return plan;
}

}  // namespace clocl::driver
