#include "devices/staging/ring.h"

#include <thread>

namespace clocl::devices {

// The calling thread makes every driver call, and copies pieces whenever it has none to make.
class Ring::Pipeline {
 public:
  Pipeline(Ring& ring, const Copy& copy, Stream& stream)
      : ring_(ring),
        copy_(copy),
        stream_(stream),
        upload_(copy.from.kind == Side::Kind::kHost),
        job_(std::make_shared<CopyJob>(upload_ ? Direction::kUpload : Direction::kDownload,
                                       std::span(upload_ ? copy.from.host : copy.to.host, copy.region[0]),
                                       ring.pinned_)) {}
  ~Pipeline() { job_->abandon(); }

  Ends run() {
    upload_ ? upload() : download();
    return {first_, ring_.last_use_};
  }

 private:
  void upload() {
    job_->open(job_->slots());
    ring_.crew_.help_with(job_);
    while (started_ < job_->chunks()) {
      const bool slots_needed = ended_ + job_->slots() < job_->chunks();
      if (slots_needed && started_ - ended_ > job_->slots() / 2) {
        await_transfer();
        job_->open(ended_ + job_->slots());
      } else if (job_->copied(started_)) {
        start_transfer();
      } else {
        copy_or_yield();
      }
    }
  }

  void download() {
    check(stream_.finish());  // The crew would only spin behind a running kernel.
    start_transfer();
    ring_.crew_.help_with(job_);
    for (size_t emptied = 0; emptied < job_->chunks();) {
      if (started_ < job_->chunks() && started_ < emptied + job_->slots() && started_ - ended_ < kTransfersAhead) {
        start_transfer();
      } else if (emptied < ended_ && job_->copied(emptied)) {
        ++emptied;
      } else if (ended_ < started_) {
        await_transfer();
        job_->open(ended_);
      } else {
        copy_or_yield();
      }
    }
  }

  void start_transfer() {
    const std::span<std::byte> slot = job_->slot(started_);
    Copy part = copy_;
    (upload_ ? part.from : part.to).host = slot.data();
    (upload_ ? part.to : part.from).origin[0] += job_->offset(started_);
    part.region[0] = slot.size();
    ring_.last_use_ = stream_.submit(part, true);
    stream_.flush();
    if (started_ == 0) first_ = ring_.last_use_;
    fences_[started_++ % job_->slots()] = ring_.last_use_;
  }

  void await_transfer() { check(fences_[ended_++ % job_->slots()]->wait()); }

  void copy_or_yield() {
    if (!job_->copy_piece()) std::this_thread::yield();
  }

  static void check(cl_int status) { require(status == CL_SUCCESS, status, "the device failed during a transfer"); }

  static constexpr size_t kTransfersAhead = 3;

  Ring& ring_;
  const Copy& copy_;
  Stream& stream_;
  bool upload_;
  std::shared_ptr<CopyJob> job_;
  size_t started_ = 0, ended_ = 0;  // Chunks, as the device transfers them.
  std::array<std::shared_ptr<Fence>, CopyJob::kMaxSlots> fences_;
  std::shared_ptr<Fence> first_;
};

Ring::Ring(std::byte* pinned, const std::string& pci_address)
    : pinned_(pinned, kSize), crew_(*new CopyCrew(pci_address)) {}

Ring::Ends Ring::transfer(const Copy& copy, Stream& stream) {
  const std::lock_guard lock(mutex_);
  if (last_use_) last_use_->wait();
  return Pipeline(*this, copy, stream).run();
}

}  // namespace clocl::devices
