#include "offloader/search/plan.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace clocl::search {

namespace {

constexpr int kPlanVersion = 1;

nlohmann::json device_to_json(const DeviceName& device) {
  return {{"query", device.query}, {"name", device.name}, {"type", device.type}};
}

DeviceName device_from_json(const nlohmann::json& device) {
  return {device.at("query"), device.value("name", ""), device.value("type", "")};
}

std::vector<Partner> partners_from_json(const nlohmann::json& list) {
  std::vector<Partner> partners;
  int64_t left = kAllPercent;
  for (const nlohmann::json& partner : list) {
    const int64_t percent = partner.at("percent");
    if (percent < 1 || percent >= left) {
      throw std::runtime_error("each partner's percent must be at least 1, and a nest's must add up to less than 100");
    }
    left -= percent;
    partners.push_back({device_from_json(partner.at("device")), static_cast<int>(percent),
                        partner.value("knobs", schedule::Choices{})});
  }
  return partners;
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
  const nlohmann::json document = nlohmann::json::parse(text);
  if (const int version = document.at("version"); version != kPlanVersion) {
    throw std::runtime_error(fmt::format("it has version {}, and this clocl reads version {}", version, kPlanVersion));
  }
  Plan plan{.start_before_main = document.value("start_before_main", false),
            .small_runs_on_host = document.value("small_runs_on_host", true),
            .strict_fp = document.value("strict_fp", false),
            .only_function = document.value("only_function", "")};
  for (const auto& [id, nest] : document.at("nests").get_ref<const nlohmann::json::object_t&>()) {
    plan.nests[id] = {.device = device_from_json(nest.at("device")),
                      .follows_data = nest.value("follows_data", false),
                      .choices = nest.value("knobs", schedule::Choices{}),
                      .sizes = nest.value("sizes", std::map<std::string, int64_t>{}),
                      .partners = partners_from_json(nest.value("partners", nlohmann::json::array()))};
  }
  return plan;
} catch (const nlohmann::json::exception& error) {
  const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at line 3, ..."
  throw std::runtime_error(std::string(message.substr(message.find(' ') + 1)));
}

}  // namespace clocl::search
