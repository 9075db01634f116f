#include "devices/mpi/node/router.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "devices/mpi/keeper.h"

namespace clocl::devices::mpi {
namespace {

constexpr int kFramesPerTurn = 256;

}  // namespace

void Router::lead(const Descriptor& listener, int end) {
  for (uint32_t sessions = 0;;) {
    if (!turn({listener.get(), end})) continue;
    if (pollfd ended{end, POLLIN, 0}; poll(&ended, 1, 0) > 0) break;
    Descriptor program = accept_from(listener);
    if (!program) continue;
    Session& session = add_session(++sessions);
    session.endpoint.emplace(std::move(program));
    tell_others({.kind = Kind::kOpen, .session = session.number});
    to_endpoint(session, {{.kind = Kind::kOpen, .id = size()}});
  }
  for (auto& [number, session] : sessions_) drop_endpoint(session);
  tell_others({.kind = Kind::kStop});
  wind_down();
}

void Router::follow() {
  while (!stopping_) turn({});
  wind_down();
}

// A rank enters the barrier when it owes nothing, and goes on receiving until all have.
void Router::wind_down() {
  while (!sessions_.empty() || !network_.settled()) turn({});
  MPI_Request barrier;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  while (!has_ended(barrier)) turn({});
  while (!network_.settled()) turn({});
  for (const pid_t worker : dying_) waitpid(worker, nullptr, 0);
}

// It does not yield either while bytes move: a kernel on the same core would keep it for a whole time slice.
std::chrono::nanoseconds Router::nap() const {
  const auto hauls = [](const auto& entry) { return entry.second.depot.hauling(); };
  const bool is_hauling = network_.hauling() || std::ranges::any_of(sessions_, hauls);
  return is_hauling ? std::chrono::nanoseconds::zero() : pacer_.longest_nap();
}

bool Router::turn(std::initializer_list<int> also) {
  std::vector<pollfd> waits;
  for (const int descriptor : also) waits.push_back({descriptor, POLLIN, 0});
  for (const auto& [number, session] : sessions_) {
    const short events = POLLIN | (session.endpoint && session.endpoint->congested() ? POLLOUT : 0);
    waits.push_back({session.endpoint ? session.endpoint->descriptor() : -1, events, 0});
  }
  const pollfd& tick = waits.emplace_back(pollfd{pacer_.tick(), POLLIN, 0});
  const timespec pause{0, nap().count()};
  const int ready = ppoll(waits.data(), waits.size(), &pause, nullptr);
  if (tick.revents != 0) pacer_.take_tick();
  bool active = ready > (tick.revents != 0 ? 1 : 0) || pause.tv_nsec == 0;

  auto wait = waits.begin() + also.size();
  for (auto& [number, session] : sessions_) {
    if (wait++->revents != 0) serve(session);
  }
  for (Frame& frame : network_.poll()) {
    from_network(std::move(frame));
    active = true;
  }
  for (auto& [number, session] : sessions_) {
    active |= session.depot.advance();
    for (Frame& parcel : session.depot.take_deliveries()) to_endpoint(session, std::move(parcel));
  }
  std::erase_if(sessions_, [](const auto& entry) { return entry.second.closed && entry.second.depot.idle(); });
  if (sessions_.empty()) SharedMemory::free_spares();
  std::erase_if(dying_, [](pid_t worker) { return waitpid(worker, nullptr, WNOHANG) != 0; });
  if (active) pacer_.note_activity();
  return std::any_of(waits.begin(), waits.begin() + also.size(), [](const pollfd& it) { return it.revents != 0; });
}

Router::Session& Router::add_session(uint32_t number) {
  return sessions_.try_emplace(number, network_, number).first->second;
}

void Router::tell_others(const Heading& heading) {
  for (Node node = 1; node < size(); ++node) network_.send(node, {heading});
}

void Router::start_worker(Session& session) try {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  checked(fcntl(ours.get(), F_SETFL, O_NONBLOCK), "fcntl");
  std::string program = worker_program_, node = std::to_string(rank());
  char* const arguments[] = {program.data(), node.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const int error = posix_spawn(&session.worker, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), program);
  session.endpoint.emplace(std::move(ours));
} catch (const std::system_error& error) {
  session.depot.abandon();
  report_loss(session, fmt::format("could not start: {}", error.what()));
}

void Router::report_loss(const Session& session, const std::string& how) {
  network_.send(kProgramNode, {{.kind = Kind::kLost, .session = session.number}, Payload::copy_of(how)});
}

// The program's going ends the session. A worker's only fails what depends on it.
void Router::drop_endpoint(Session& session) {
  if (!session.endpoint) return;
  if (rank() == kProgramNode) {
    tell_others({.kind = Kind::kClose, .session = session.number});
    return close(session);
  }
  int status = 0;
  kill(session.worker, SIGKILL);
  waitpid(session.worker, &status, 0);
  session.endpoint.reset();
  report_loss(session, describe_end(status));
  session.depot.abandon();
}

void Router::close(Session& session) {
  if (session.endpoint && session.worker != 0) {
    kill(session.worker, SIGKILL);
    dying_.push_back(session.worker);
  }
  session.endpoint.reset();
  session.depot.abandon();
  session.closed = true;
}

void Router::serve(Session& session) try {
  session.endpoint->flush();
  // What the channel has buffered must be taken too, since the socket will not tell of it.
  for (int count = 0; count < kFramesPerTurn || session.endpoint->has_buffered(); ++count) {
    std::optional<Frame> frame = session.endpoint->receive();
    if (!frame) return;
    from_endpoint(session, std::move(*frame));
  }
} catch (const Disconnected&) {
  drop_endpoint(session);
} catch (const std::exception& error) {
  std::fprintf(stderr, "clocl-run: node %u drops a connection: %s\n", rank(), error.what());
  drop_endpoint(session);
}

void Router::from_endpoint(Session& session, Frame frame) {
  const Heading heading = frame.heading;
  if (heading.kind == Kind::kParcel) return session.depot.add_parcel(std::move(frame));
  if (heading.kind == Kind::kPlan && rank() == kProgramNode) {
    return hand_out(session, decode_plan(frame.payload.view(), size()));
  }
  Decoder::expect(heading.kind == Kind::kMessage && heading.node < size() && heading.node != rank());
  frame.heading.session = session.number;
  network_.send(heading.node, std::move(frame));
}

// A plan reaches all its members or none, even if the program dies meanwhile.
void Router::hand_out(Session& session, const Plan& plan) {
  for (const Route& route : plan) {
    if (route.pattern != Pattern::kDirect) session.groups.insert(route.members);
  }
  Decoder::expect(session.groups.size() <= kMostGroups);
  std::vector<Plan> plans = deal_out(plan, size());
  for (Node node = 1; node < size(); ++node) {
    if (plans[node].empty()) continue;
    network_.send(node, {{.kind = Kind::kPlan, .session = session.number}, Payload::copy_of(encode(plans[node]))});
  }
  session.depot.add_plan(std::move(plans[kProgramNode]));
}

void Router::from_network(Frame frame) {
  const Kind kind = frame.heading.kind;
  if (kind == Kind::kStop) {
    stopping_ = true;
    return;
  }
  if (kind == Kind::kOpen) return void(add_session(frame.heading.session));
  const auto found = sessions_.find(frame.heading.session);
  if (found == sessions_.end()) return;
  Session& session = found->second;
  if (kind == Kind::kClose) return close(session);
  if (kind == Kind::kPlan) return session.depot.add_plan(decode_plan(frame.payload.view(), size()));
  if (rank() != kProgramNode && !std::exchange(session.started, true)) start_worker(session);
  to_endpoint(session, std::move(frame));
}

void Router::to_endpoint(Session& session, Frame frame) try {
  if (session.endpoint) session.endpoint->send(std::move(frame));
} catch (const Disconnected&) {
  drop_endpoint(session);
}

}  // namespace clocl::devices::mpi
