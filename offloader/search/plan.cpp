#include "offloader/search/plan.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "formats/json.h"

namespace clocl::search {

namespace {

constexpr int kPlanVersion = 1;
constexpr formats::JsonLimits kPlanLimits{.megabytes = 16, .depth = 32};

nlohmann::json device_to_json(const DeviceName& device) {
  return {{"query", device.query}, {"name", device.name}, {"type", device.type}};
}

DeviceName device_from_json(const nlohmann::json& device) {
  return {device.at("query"), device.value("name", ""), device.value("type", "")};
}

std::vector<Partner> partners_from_json(const nlohmann::json& list) {
  std::vector<Partner> partners;
  int64_t left = kAllPercent;
  for (const nlohmann::json& partner : formats::list_in(list)) {
    const auto percent = formats::integer_in<int64_t>(partner.at("percent"));
    if (percent < 1 || percent >= left) {
      throw std::runtime_error("each partner's percent must be at least 1, and a nest's must add up to less than 100");
    }
    left -= percent;
    partners.push_back({device_from_json(partner.at("device")), static_cast<int>(percent),
                        partner.value("knobs", schedule::Choices{})});
  }
  return partners;
}

PlannedNest nest_from_json(const nlohmann::json& nest) {
  PlannedNest planned{.device = device_from_json(nest.at("device")),
                      .follows_data = nest.value("follows_data", false),
                      .choices = nest.value("knobs", schedule::Choices{}),
                      .partners = partners_from_json(nest.value("partners", nlohmann::json::array()))};
  for (const auto& [input, size] : nest.value("sizes", nlohmann::json::object_t{})) {
    planned.sizes[input] = formats::integer_in<int64_t>(size);
  }
  return planned;
}

}  // namespace

std::string to_json(const Plan& plan) {
  nlohmann::json nests = nlohmann::json::object();
  for (const auto& [id, nest] : plan.nests) {
    nests[id] = {{"device", device_to_json(nest.device)}, {"follows_data", nest.follows_data}, {"knobs", nest.choices}};
    if (!nest.sizes.empty()) nests[id]["sizes"] = nest.sizes;
    for (const Partner& partner : nest.partners) {
      nests[id]["partners"].push_back(
          {{"device", device_to_json(partner.device)}, {"percent", partner.percent}, {"knobs", partner.choices}});
    }
  }
  const nlohmann::json document = {{"version", kPlanVersion},
                                   {"start_before_main", plan.start_before_main},
                                   {"small_runs_on_host", plan.small_runs_on_host},
                                   {"strict_fp", plan.strict_fp},
                                   {"only_function", plan.only_function},
                                   {"nests", nests}};
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

Plan plan_from_json(std::string_view text) try {
  kPlanLimits.check(text);
  const nlohmann::json document = nlohmann::json::parse(text);
  if (const int version = formats::integer_in<int>(document.at("version")); version != kPlanVersion) {
    throw std::runtime_error(fmt::format("it has version {}, and this clocl reads version {}", version, kPlanVersion));
  }
  Plan plan{.start_before_main = document.value("start_before_main", false),
            .small_runs_on_host = document.value("small_runs_on_host", true),
            .strict_fp = document.value("strict_fp", false),
            .only_function = document.value("only_function", "")};
  for (const auto& [id, nest] : document.at("nests").get<nlohmann::json::object_t>()) {
    try {
      plan.nests[id] = nest_from_json(nest);
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("nest {}: {}", id, formats::problem_of(error)));
    }
  }
  return plan;
} catch (const nlohmann::json::exception& error) {
  throw std::runtime_error(formats::problem_of(error));
}

}  // namespace clocl::search
