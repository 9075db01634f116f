#include "offloader/search/landscape.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

namespace clocl::search {
namespace {

constexpr int kLandscapeVersion = 1;
constexpr int kTimingsInLandscape = 2;

template <class Key>
size_t number_of(std::map<Key, size_t>& numbers, const Key& key) {
  return numbers.try_emplace(key, numbers.size()).first->second;
}

// Returns a setting for each routine.
std::vector<schedule::Choices> chart_routines(Landscape& landscape, Workbench& workbench) {
  std::map<std::string, size_t> routines;
  std::map<std::pair<int, std::string>, size_t> forms;
  std::vector<schedule::Choices> examples;
  for (size_t number = 0; number < count_settings(landscape.knobs); ++number) {
    const schedule::Choices setting = setting_at(landscape.knobs, number);
    const Identity identity = workbench.identify(setting);
    landscape.settings.push_back(number_of(routines, identity.routine));
    if (routines.size() == examples.size()) continue;
    examples.push_back(setting);
    Landscape::Routine& routine = landscape.routines.emplace_back();
    for (const auto& [kernel, form] : identity.kernels) routine.forms[kernel] = number_of(forms, {kernel, form});
  }
  landscape.forms.assign(forms.size(), kFailed);
  return examples;
}

bool is_for_kernels(const schedule::Knob& knob, const std::vector<schedule::Choices>& examples, Workbench& workbench) {
  for (const schedule::Choices& example : examples) {
    if (const std::optional<bool> verdict = acts_by_kernel(knob, example, workbench)) return *verdict;
  }
  return false;
}

void note_time(Landscape& landscape, Landscape::Routine& routine, const RoutineTime& time) {
  if (time.seconds == kFailed) return;
  routine.pauses = std::min(routine.pauses, time.pauses());
  for (const auto& [kernel, form] : routine.forms) {
    landscape.forms[form] =
        std::min(landscape.forms[form], time.kernels.contains(kernel) ? time.kernels.at(kernel) : 0);
  }
}

// The file holds nanoseconds, and null for a failure.
nlohmann::json stored_time(double seconds) {
  return seconds == kFailed ? nlohmann::json() : nlohmann::json(std::llround(1e9 * seconds));
}
double loaded_time(const nlohmann::json& time) { return time.is_null() ? kFailed : 1e-9 * time.get<double>(); }

bool is_consistent(const Landscape& landscape) {
  const auto has_forms = [&](const Landscape::Routine& routine) {
    return std::ranges::all_of(routine.forms, [&](const auto& form) { return form.second < landscape.forms.size(); });
  };
  return !landscape.settings.empty() && landscape.settings.size() == count_settings(landscape.knobs) &&
         std::ranges::max(landscape.settings) < landscape.routines.size() &&
         std::ranges::all_of(landscape.routines, has_forms);
}

}  // namespace

size_t count_settings(const std::vector<schedule::Knob>& knobs) {
  size_t count = 1;
  for (const schedule::Knob& knob : knobs) count *= knob.values.size();
  return count;
}

schedule::Choices setting_at(const std::vector<schedule::Knob>& knobs, size_t number) {
  schedule::Choices setting;
  for (const schedule::Knob& knob : knobs) {
    setting[knob.name] = knob.values[number % knob.values.size()];
    number /= knob.values.size();
  }
  return setting;
}

std::optional<Landscape> record_landscape(const std::vector<schedule::Knob>& knobs, Workbench& workbench) {
  if (count_settings(knobs) > kMostSettingsInLandscape) return std::nullopt;
  Landscape landscape{.knobs = knobs};
  const std::vector<schedule::Choices> examples = chart_routines(landscape, workbench);
  for (const schedule::Knob& knob : knobs) {
    if (is_for_kernels(knob, examples, workbench)) landscape.kernel_knobs.insert(knob.name);
  }
  for (size_t done = 0; done < examples.size();) {
    const auto batch =
        std::span(examples).subspan(done, std::clamp<size_t>(workbench.room(), 1, examples.size() - done));
    for (int timing = 0; timing < kTimingsInLandscape; ++timing) {
      const std::vector<RoutineTime> times = workbench.measure({batch.begin(), batch.end()});
      if (times.size() < batch.size()) return std::nullopt;
      for (size_t index = 0; index < times.size(); ++index) {
        note_time(landscape, landscape.routines[done + index], times[index]);
      }
      if (std::ranges::count(times, kFailed, &RoutineTime::seconds) > 0) break;  // each failure may cost a process
    }
    done += batch.size();
  }
  return landscape;
}

std::string to_json(const Landscape& landscape) {
  const nlohmann::json none = nlohmann::json::array();
  nlohmann::json document = {{"version", kLandscapeVersion},
                             {"device", landscape.device},
                             {"knobs", none},
                             {"kernel_knobs", landscape.kernel_knobs},
                             {"settings", landscape.settings},
                             {"routines", none},
                             {"forms", none}};
  for (const auto& [name, values] : landscape.knobs) document["knobs"].push_back({{"name", name}, {"values", values}});
  for (const Landscape::Routine& routine : landscape.routines) {
    document["routines"].push_back({{"pauses", stored_time(routine.pauses)}, {"forms", routine.forms}});
  }
  for (const double seconds : landscape.forms) document["forms"].push_back(stored_time(seconds));
  return document.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

Landscape landscape_from_json(std::string_view text) try {
  const nlohmann::json document = nlohmann::json::parse(text);
  if (document.at("version") != kLandscapeVersion) throw std::runtime_error("it is of another version");
  Landscape landscape{.device = document.at("device")};
  document.at("kernel_knobs").get_to(landscape.kernel_knobs);
  document.at("settings").get_to(landscape.settings);
  for (const nlohmann::json& knob : document.at("knobs")) {
    landscape.knobs.push_back({knob.at("name"), knob.at("values").get<std::vector<std::string>>()});
  }
  for (const nlohmann::json& routine : document.at("routines")) {
    landscape.routines.push_back({loaded_time(routine.at("pauses")), routine.at("forms").get<std::map<int, size_t>>()});
  }
  for (const nlohmann::json& time : document.at("forms")) landscape.forms.push_back(loaded_time(time));
  if (!is_consistent(landscape)) throw std::runtime_error("its tables do not fit together");
  return landscape;
} catch (const nlohmann::json::exception& error) {
  throw std::runtime_error(error.what());
}

}  // namespace clocl::search
