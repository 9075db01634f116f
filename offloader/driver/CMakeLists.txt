clocl_library(clocl_driver
  SOURCES baseline.cpp builder.cpp devices.cpp exploration.cpp finals.cpp fixed_plans.cpp held_program.cpp
          hot_spots.cpp identity.cpp inspector.cpp offload.cpp output_folder.cpp partners.cpp placer.cpp referee.cpp
          runner.cpp sites.cpp subject.cpp trials.cpp tuning.cpp wide_sums.cpp workshop.cpp
  LINK clocl_options clocl_report clocl_launch clocl_client clocl_compiler clocl_frontends)

clocl_library(clocl_options SOURCES options.cpp project.cpp LINK clocl_check CLI11::CLI11 nlohmann_json::nlohmann_json)
