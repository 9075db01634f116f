#include "devices/opencl/registry.h"

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "devices/parent_process.h"

namespace clocl::devices::opencl {
namespace {

// The Khronos loader splits the variable in place. What it cut off then follows as entries without a name. Later
// children inherit only the first part, as do all of mpirun's, whose hwloc calls the loader.
std::string icd_filenames() {
  const char* const value = std::getenv("OCL_ICD_FILENAMES");
  if (value == nullptr) return "";
  const std::string visible = value;
  std::string rest, entry;
  for (std::string process = "/proc/self"; rest.empty(); process = "/proc/" + std::to_string(parent_of(process))) {
    std::ifstream environment(process + "/environ");
    while (std::getline(environment, entry, '\0') && entry != "OCL_ICD_FILENAMES=" + visible) continue;
    if (!environment) break;
    while (std::getline(environment, entry, '\0') && entry.find('=') == std::string::npos) rest += ':' + entry;
  }
  return visible + rest;
}

}  // namespace

std::vector<std::string> split_libraries(std::string_view list) {
  std::vector<std::string> libraries;
  std::istringstream entries{std::string(list)};
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (!entry.empty()) libraries.push_back(entry);
  }
  return libraries;
}

std::vector<std::string> registered_libraries(const std::filesystem::path& folder) {
  std::vector<std::string> libraries = split_libraries(icd_filenames());

  std::set<std::filesystem::path> files;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    if (entry.path().extension() == ".icd") files.insert(entry.path());
  }
  for (const auto& file : files) {
    std::string line;
    std::getline(std::ifstream(file) >> std::ws, line);
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (!line.empty()) libraries.push_back(line);
  }
  return libraries;
}

}  // namespace clocl::devices::opencl
