#include "runtime/trace.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "runtime/lane.h"
#include "runtime/platform.h"
#include "runtime/settings.h"

namespace clocl::runtime {
namespace {

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

std::string trace_event(const TraceRecord& record, Time origin) {
  const auto microseconds = [](Time time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); };
  return fmt::format(
      R"({{"name":{},"cat":"{}","ph":"X","ts":{},"dur":{},"pid":{},"tid":{},"args":{{"device":{}{}{}}}}})",
      json_string(record.label.name), record.label.category, microseconds(record.time.start - origin),
      microseconds(record.time.end - record.time.start), record.device->index() + 1, record.lane,
      json_string(record.device->facts().name),
      record.label.bytes > 0 ? fmt::format(R"(,"bytes":{})", record.label.bytes) : "",
      record.unfinished ? R"(,"unfinished":true)" : "");
}

// Runs after the program's own exit handlers and destructors, which may still use the platform.
__attribute__((destructor)) void write_trace_at_exit() {
  if (Trace::active() != nullptr && !Platform::forked()) Trace::active()->write();
}

}  // namespace

void Trace::start(const std::string& path) {
  std::error_code no_working_folder;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "we"), std::fclose);
  if (!file) return warn(fmt::format("cannot write the trace {}: {}", path, std::strerror(errno)));
  active_ = new Trace(std::filesystem::absolute(path, no_working_folder));
}

const char* Trace::intern(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return names_.insert(name).first->c_str();
}

void Trace::follow(std::weak_ptr<Lane> lane) {
  // Registered after the driver has started, so it runs while the driver can still be asked.
  std::call_once(exit_handler_, [] {
    std::atexit([] {
      if (Platform::forked()) return;
      for (const auto& followed : active_->lanes()) followed->poll();
    });
  });
  const std::lock_guard lock(mutex_);
  std::erase_if(lanes_, [](const auto& known) { return known.expired(); });
  lanes_.push_back(std::move(lane));
}

std::vector<std::shared_ptr<Lane>> Trace::lanes() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Lane>> alive;
  for (const auto& known : lanes_) {
    if (auto lane = known.lock()) alive.push_back(std::move(lane));
  }
  return alive;
}

void Trace::add(const TraceRecord& record) {
  const std::lock_guard lock(mutex_);
  records_.push_back(record);
}

void Trace::end_warm_up(const Device& device) {
  const std::lock_guard lock(mutex_);
  for (TraceRecord& record : records_) {
    if (record.device == &device) record.label.category = "warm-up";
  }
}

void Trace::write() {
  // Kept alive, since destroying a lane would call its driver.
  static const auto* const followed = new auto(lanes());
  for (const auto& lane : *followed) lane->trace_unfinished();

  const std::lock_guard lock(mutex_);
  std::stable_sort(records_.begin(), records_.end(),
                   [](const auto& a, const auto& b) { return a.time.start < b.time.start; });
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path_.c_str(), "we"), std::fclose);
  if (file) {
    std::fputs(R"({"traceEvents":[)", file.get());
    const char* separator = "\n";
    for (const TraceRecord& record : records_) {
      std::fputs(std::exchange(separator, ",\n"), file.get());
      std::fputs(trace_event(record, origin_).c_str(), file.get());
    }
    std::fputs("\n]}\n", file.get());
  }
  if (!file || std::fflush(file.get()) != 0) {
    warn(fmt::format("cannot write the trace {}: {}", path_, std::strerror(errno)));
  }
}

}  // namespace clocl::runtime
