#include "offloader/driver/output_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "offloader/process/process.h"

namespace clocl::driver {
namespace {

constexpr const char* kStateFolder = ".clocl";
constexpr const char* kReadyFolder = "ready";  // in there: a whole delivery, less what has been moved in

std::string reason_to_refuse(const Options& options, const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder)) return "";
  if (!std::filesystem::is_directory(folder)) return "it is not a folder";
  if (!std::filesystem::is_empty(folder) && !std::filesystem::is_directory(folder / kStateFolder)) {
    return "it holds files that clocl-offload did not write";
  }
  for (const frontends::SourceFile& source : options.project.sources) {
    if (std::filesystem::canonical(source.path).string().starts_with((folder / "src" / "").string())) {
      return source.path.string() + " would be overwritten";
    }
  }
  return "";
}

}  // namespace

OutputFolder::OutputFolder(const Options& options)
    : path_(std::filesystem::weakly_canonical(std::filesystem::absolute(options.output))) {
  const auto refuse = [&](const std::string& reason) {
    throw frontends::InputError(
        fmt::format("cannot write to {}: {}\nName another folder with -o.", options.output.string(), reason));
  };
  if (const std::string reason = reason_to_refuse(options, path_); !reason.empty()) refuse(reason);
  created_ = !std::filesystem::exists(path_);
  std::error_code error;
  std::filesystem::create_directories(path_ / kStateFolder, error);
  if (error) refuse(error.message());
  path_ = std::filesystem::canonical(path_);
  state_ = path_ / kStateFolder;
  program_ = path_ / (options.stem == "src" ? "src.out" : options.stem);
  lock_.emplace(state_, O_RDONLY);
  if (flock(lock_->get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) refuse("another clocl-offload is using it");
  work_.emplace(state_ / "work");
  if (std::filesystem::exists(state_ / kReadyFolder)) move_delivery_in();
}

void OutputFolder::deliver(const std::filesystem::path& executable, const std::string& plan,
                           const report::Report& report) const {
  const std::filesystem::path draft = new_sources().parent_path();
  std::filesystem::rename(executable, draft / program_.filename());
  process::write_file(draft / "plan.json", plan);
  process::write_file(draft / "report.json", report::to_json(report));
  process::write_file(draft / "report.html", report::to_html(report));
  process::throw_if_interrupted();
  std::filesystem::rename(draft, state_ / kReadyFolder);
  move_delivery_in();
  const std::filesystem::path page = std::filesystem::path(report.program).replace_filename("report.html");
  fmt::print("{}report: {}\n", report::to_summary(report), page.string());
}

void OutputFolder::move_delivery_in() const {
  const std::vector<std::filesystem::path> entries(std::filesystem::directory_iterator(state_ / kReadyFolder), {});
  for (const std::filesystem::path& entry : entries) {
    const std::filesystem::path target = path_ / entry.filename();
    if (std::filesystem::is_directory(entry) && std::filesystem::exists(target)) {
      std::filesystem::rename(target, new_path("replaced"));
    }
    std::filesystem::rename(entry, target);
  }
  std::filesystem::remove(state_ / kReadyFolder);
}

OutputFolder::~OutputFolder() {
  work_.reset();
  std::error_code not_empty;
  const auto entries = std::distance(std::filesystem::directory_iterator(path_, not_empty), {});
  if (entries == 1 && std::filesystem::remove(state_, not_empty) && created_) std::filesystem::remove(path_, not_empty);
}

}  // namespace clocl::driver
