clocl_command(clocl-info SOURCES main.cpp topology.cpp
              LINK clocl_client CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::HWLOC)
add_dependencies(clocl-info clocl)
