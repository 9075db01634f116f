// Every environment variable of the platform, read once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace clocl::runtime {

struct Settings {
  std::optional<std::string> devices;  // CLOCL_DEVICES: a query that limits and orders the platform's devices.
  std::optional<std::string> vendors;  // CLOCL_VENDORS: the drivers to load, in place of the registered ones.
  std::optional<std::string> trace;    // CLOCL_TRACE: the file to write a trace to.
  std::string cache_dir;               // CLOCL_CACHE_DIR: where binaries are kept. Empty if CLOCL_CACHE is 0.
  bool log = false;                    // CLOCL_LOG: explain rejected calls and failed commands on standard error.
  uint64_t memory_limit = UINT64_MAX;  // CLOCL_MEMORY_LIMIT: the most bytes to keep on a device with its own memory.
  uint64_t fail_every = 0;             // CLOCL_FAIL_EVERY: for tests, every nth device operation fails.
};

const Settings& settings();

// Writes to standard error: warn() always, note() under CLOCL_LOG.
void warn(const std::string& message);
void note(const std::string& message);

}  // namespace clocl::runtime
