#include "runtime/lane.h"

#include "runtime/event.h"
#include "runtime/workers.h"

namespace clocl::runtime {
namespace {

// How often a lane that nobody waits on looks for entries to retire.
constexpr size_t kReapBatch = 64;

std::atomic<unsigned> lanes_created = 0;

}  // namespace

Lane::Lane(Device& device, bool profiled)
    : device_(device), timed_(profiled || Trace::active() != nullptr), number_(++lanes_created) {}

devices::Stream& Lane::stream_locked() {
  if (!stream_) [[unlikely]] {
    stream_ = device_.backend().create_stream(timed_);
    if (Trace* trace = Trace::active()) trace->follow(weak_from_this());
  }
  return *stream_;
}

void Lane::prepare() {
  const std::lock_guard lock(submit_mutex_);
  stream_locked();
}

Ticket Lane::submit(const devices::Operation& operation, const Submission& submission) {
  const TraceLabel label = Trace::active() ? submission.label : TraceLabel{};
  const bool fenced = submission.event || label.name != nullptr;
  device_.inject_failure();

  std::unique_lock lock(submit_mutex_);
  const Ticket previous = submitted_.load(std::memory_order_relaxed);
  if (!fenced && submission.after.empty() && std::holds_alternative<devices::Marker>(operation)) return previous;

  devices::Stream& stream = stream_locked();
  for (const auto& fence : submission.after) stream.wait_for(*fence);
  const Time before = timed_ ? now() : 0;
  auto fence = stream.submit(operation, fenced);
  const Ticket ticket = previous + 1;
  if (fenced) {
    const Interval call{before, timed_ ? now() : 0};
    track({ticket, std::move(fence), submission.event, label, call, submission.host_work_began});
  } else {
    submitted_.store(ticket, std::memory_order_release);
  }
  const bool reap = fenced && ++fences_made_ % kReapBatch == 0;
  lock.unlock();

  if (reap) poll();
  return ticket;
}

void Lane::track(Entry entry) {
  const std::lock_guard lock(mutex_);
  const Entry& tracked = in_flight_.emplace_back(std::move(entry));
  submitted_.store(tracked.ticket, std::memory_order_release);
  const bool awaited = tracked.event && tracked.event->issue(tracked.ticket, tracked.submitted.start);
  if (awaited || watch_everything_) watch_locked(tracked.ticket);
}

void Lane::flush() {
  if (!reached(submitted_.load(std::memory_order_acquire))) stream_->flush();
}

void Lane::drop_unobserved(Ticket ticket) {
  constexpr long kLaneAndCaller = 2;
  std::shared_ptr<devices::Fence> dropped;  // Destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  if (in_flight_.empty()) return;
  Entry& latest = in_flight_.back();
  if (latest.ticket != ticket || latest.label.name != nullptr || latest.event.use_count() > kLaneAndCaller) return;
  dropped = std::move(latest.fence);
  in_flight_.pop_back();
}

Lane::Checkpoint Lane::first_checkpoint(Ticket from) {
  const std::lock_guard lock(mutex_);
  const auto entry = std::ranges::lower_bound(in_flight_, from, {}, &Entry::ticket);
  return entry == in_flight_.end() ? Checkpoint{} : Checkpoint{entry->ticket, entry->fence};
}

std::shared_ptr<devices::Fence> Lane::fence(Ticket ticket) {
  Checkpoint checkpoint = first_checkpoint(ticket);
  return checkpoint.ticket == ticket ? std::move(checkpoint.fence) : nullptr;
}

cl_int Lane::wait(Ticket ticket) {
  const Checkpoint checkpoint = first_checkpoint(ticket);
  if (reached(ticket)) return CL_SUCCESS;
  if (!checkpoint.fence) return finish();
  const cl_int status = checkpoint.fence->wait();
  retire(checkpoint.ticket, status);
  return status;
}

cl_int Lane::finish() {
  const Ticket last = submitted_.load(std::memory_order_acquire);
  if (reached(last)) return CL_SUCCESS;
  const cl_int status = stream_->finish();
  retire(last, status);
  return status;
}

void Lane::poll() {
  for (;;) {
    const Checkpoint oldest = first_checkpoint(0);
    const cl_int status = oldest.fence ? oldest.fence->status() : CL_QUEUED;
    if (status > CL_COMPLETE) return;
    retire(oldest.ticket, status);
  }
}

// Events end before `reached_` moves, so a thread that sees a ticket reached also sees its event ended.
void Lane::retire(Ticket ticket, cl_int status) {
  std::vector<Entry> ended;  // Destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  while (!in_flight_.empty() && in_flight_.front().ticket <= ticket) {
    Entry& entry = ended.emplace_back(std::move(in_flight_.front()));
    in_flight_.pop_front();
    const cl_int own = status == CL_SUCCESS ? CL_COMPLETE : entry.fence->status();
    conclude(entry, own <= CL_COMPLETE ? own : status);
  }
  if (!reached(ticket)) reached_.store(ticket, std::memory_order_release);
  while (!keepsakes_.empty() && keepsakes_.begin()->first <= ticket) {
    Workers::callbacks().post([keepsake = std::move(keepsakes_.begin()->second)] {});
    keepsakes_.erase(keepsakes_.begin());
  }
}

void Lane::conclude(Entry& entry, cl_int status) {
  const Interval time = timed_ ? measure(entry) : Interval{};
  if (entry.label.name != nullptr) Trace::active()->add({entry.label, &device_, number_, time});
  if (entry.event) entry.event->end(status, time);
}

// The device's duration, placed on the host's clock no earlier than cause and order allow.
Interval Lane::measure(const Entry& entry) {
  Time start = entry.submitted.start, duration = 0;
  if (const auto times = entry.fence->times(); times && times->start >= times->queued && times->end >= times->start) {
    start = std::max(start, times->start + device_.clock().offset(times->queued, entry.submitted));
    duration = times->end - times->start;
  }
  const Time earliest = last_end_;
  start = std::max(start, earliest);
  last_end_ = start + duration;
  return {entry.host_work_began != 0 ? std::max(entry.host_work_began, earliest) : start, last_end_};
}

void Lane::watch(Ticket ticket) {
  const std::lock_guard lock(mutex_);
  watch_locked(ticket);
}

void Lane::watch_everything() {
  watch_everything_ = true;
  const std::lock_guard lock(mutex_);
  if (!in_flight_.empty()) watch_locked(in_flight_.back().ticket);
}

void Lane::hold_until(Ticket ticket, std::shared_ptr<void> keepsake) {
  const std::lock_guard lock(mutex_);
  if (reached(ticket)) return;
  keepsakes_.emplace(ticket, std::move(keepsake));
  watch_locked(ticket);
}

void Lane::watch_locked(Ticket ticket) {
  watched_ = std::max(watched_, ticket);
  if (reached(watched_) || std::exchange(watcher_running_, true)) return;
  Workers::watchers().post([self = shared_from_this()] { self->run_watcher(); });
}

// Steps from fence to fence, because an earlier ticket may be asked for while a later one is awaited.
void Lane::run_watcher() {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (reached(watched_)) {
      watcher_running_ = false;
      return;
    }
    const bool fenced = !in_flight_.empty();
    const Ticket next = reached_ + 1;
    lock.unlock();
    if (!fenced) add_checkpoint();
    wait(next);
  }
}

// Without a fence the only way to wait is to finish the stream, which on some drivers includes later operations.
void Lane::add_checkpoint() {
  const std::lock_guard lock(submit_mutex_);
  try {
    const Time time = now();
    track({submitted_ + 1, stream_->submit(devices::Marker{}, true), nullptr, {}, {time, now()}, 0});
  } catch (const Failure&) {
    // wait() finishes the stream instead.
  }
}

void Lane::trace_unfinished() {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : in_flight_) {
    const Time start = std::max(entry.submitted.start, last_end_);
    if (entry.label.name == nullptr) continue;
    Trace::active()->add({std::exchange(entry.label, {}), &device_, number_, {start, start}, true});
  }
}

}  // namespace clocl::runtime
