// The one thread of a rank. It carries frames between the endpoints on this node and the other ranks.
#pragma once

#include <chrono>
#include <filesystem>
#include <set>

#include "devices/mpi/channel.h"
#include "devices/mpi/node/depot.h"
#include "devices/mpi/node/pacer.h"

namespace clocl::devices::mpi {

class Router {
 public:
  Router(std::filesystem::path worker_program, Pacer& pacer)
      : worker_program_(std::move(worker_program)), pacer_(pacer) {}

  Node rank() const { return network_.rank(); }
  Node size() const { return network_.size(); }

  // For rank 0: takes sessions from `listener` until `end` is readable, and then stops the job.
  void lead(const Descriptor& listener, int end);
  // For the others: until the job stops.
  void follow();

 private:
  struct Session {
    Session(Network& network, uint32_t number) : number(number), depot(network, number) {}

    uint32_t number;
    Depot depot;
    std::optional<Channel> endpoint;
    pid_t worker = 0;
    bool started = false, closed = false;
    std::set<std::vector<Node>> groups;  // On rank 0, of all ranks.
  };

  // Returns whether one of `also` is readable.
  bool turn(std::initializer_list<int> also);
  std::chrono::nanoseconds nap() const;
  void wind_down();

  Session& add_session(uint32_t number);
  void tell_others(const Heading& heading);
  void start_worker(Session& session);
  void drop_endpoint(Session& session);
  void report_loss(const Session& session, const std::string& how);
  void close(Session& session);

  void serve(Session& session);
  void from_endpoint(Session& session, Frame frame);
  void hand_out(Session& session, const Plan& plan);
  void from_network(Frame frame);
  void to_endpoint(Session& session, Frame frame);

  std::filesystem::path worker_program_;
  Pacer& pacer_;
  Network network_;
  std::map<uint32_t, Session> sessions_;
  std::vector<pid_t> dying_;
  bool stopping_ = false;
};

}  // namespace clocl::devices::mpi
