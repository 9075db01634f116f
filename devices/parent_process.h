#pragma once

#include <sys/types.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace clocl::devices {

// Of a process's folder in /proc. 0 if it has no parent, or cannot be seen.
inline pid_t parent_of(const std::filesystem::path& process) {
  std::string line, state;
  std::getline(std::ifstream(process / "stat"), line, '\0');
  pid_t parent = 0;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
  return parent;
}

}  // namespace clocl::devices
