#include "offloader/search/plan.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace clocl::search {

constexpr int kPlanVersion = 1;

std::string to_json(const Plan& plan) {
  nlohmann::json nests = nlohmann::json::object();
  for (const auto& [id, nest] : plan.nests) {
    nests[id] = {{"device", {{"query", nest.device.query}, {"name", nest.device.name}, {"type", nest.device.type}}},
                 {"follows_data", nest.follows_data},
                 {"knobs", nest.choices}};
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
    const nlohmann::json& device = nest.at("device");
    plan.nests[id] = {.device = {device.at("query"), device.value("name", ""), device.value("type", "")},
                      .follows_data = nest.value("follows_data", false),
                      .choices = nest.value("knobs", schedule::Choices{})};
  }
  return plan;
} catch (const nlohmann::json::exception& error) {
  const std::string_view message = error.what();  // "[json.exception.parse_error.101] parse error at line 3, ..."
  throw std::runtime_error(std::string(message.substr(message.find(' ') + 1)));
}

}  // namespace clocl::search
