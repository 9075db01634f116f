// Where OpenCL drivers are registered on a machine.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace clocl::devices::opencl {

// The non-empty entries of a list separated by colons.
std::vector<std::string> split_libraries(std::string_view list);

// The libraries named by OCL_ICD_FILENAMES and by the .icd files in `folder`.
std::vector<std::string> registered_libraries(const std::filesystem::path& folder = "/etc/OpenCL/vendors");

}  // namespace clocl::devices::opencl
