// clocl-run COMMAND...: runs a program with clocl as its only OpenCL platform.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "devices/opencl/registry.h"
#include "icd/client/connection.h"

namespace {

constexpr const char* kUsage = R"(Usage: clocl-run [--] COMMAND [ARGUMENT...]

Runs COMMAND with clocl as its only OpenCL platform, and returns its status.

Environment:
  CLOCL_DEVICES=QUERY      limit and order the devices, for example 'type = gpu'
  CLOCL_VENDORS=a.so:b.so  use these drivers instead of the registered ones
  CLOCL_TRACE=FILE         write a Chrome/Perfetto trace of kernels and transfers
  CLOCL_LOG=1              explain rejected calls
)";

void hide_other_platforms(const std::string& library) {
  // OCL_ICD_FILENAMES is about to name clocl, so the drivers in it are passed on.
  std::string vendors;
  for (const std::string& vendor : clocl::devices::opencl::registered_libraries()) vendors += vendor + ':';
  const char* chosen = std::getenv("CLOCL_VENDORS");
  if (chosen == nullptr || *chosen == '\0') setenv("CLOCL_VENDORS", vendors.c_str(), 1);

  // ocl-icd loads the library in OCL_ICD_VENDORS. The Khronos loader finds no folder there, and uses OCL_ICD_FILENAMES.
  setenv("OCL_ICD_VENDORS", library.c_str(), 1);
  setenv("OCL_ICD_FILENAMES", library.c_str(), 1);
}

}  // namespace

int main(int, char** arguments) {
  char** command = arguments + 1;
  const std::string_view first = *command != nullptr ? *command : "";
  if (first == "-h" || first == "--help") return std::fputs(kUsage, stdout) < 0;
  if (first == "--version") return std::puts(CLOCL_VERSION) < 0;
  if (first == "--") ++command;
  if (*command == nullptr || (first.starts_with('-') && first != "--")) {
    std::fputs(kUsage, stderr);
    return 2;
  }

  const std::string library = clocl::client::install_prefix() / "lib" / "libclocl.so";
  if (access(library.c_str(), R_OK) != 0) {
    std::fprintf(stderr, "clocl-run: cannot read %s: %s\n", library.c_str(), std::strerror(errno));
    return 1;
  }
  hide_other_platforms(library);
  execvp(command[0], command);
  const int error = errno;
  std::fprintf(stderr, "clocl-run: cannot run %s: %s\n", command[0], std::strerror(error));
  return error == ENOENT ? 127 : 126;
}
