// From the profile to the space that is searched, and from a genome back to a plan. Hot nests have genes. Cold ones
// follow the data: they run on the device when their arrays are there, which saves copying them back and forth.
#pragma once

#include <map>
#include <set>

#include "offloader/driver/session.h"
#include "offloader/search/space.h"

namespace clocl::driver {

struct Profile {
  std::map<std::string, launch::NestStatistics> nests;  // by id
  double seconds = 0;                                   // of the whole process
};

// What is out of the question.
struct Exclusions {
  std::set<size_t> devices;
  std::set<size_t> rounding;                               // loops that must round as the original does
  std::map<std::pair<size_t, size_t>, std::string> nests;  // by loop and device: why
};

class Sites {
 public:
  // `session` must outlive the object.
  Sites(const Session& session, const Profile& profile, const Exclusions& exclusions);

  const search::Space& space() const { return space_; }
  search::Plan plan(const search::Genome& genome) const;
  // Leaves to the host each sequential loop around reordered sums. As a whole it may have to keep their order, since
  // it amplifies their rounding; the loops inside it are compared one run at a time.
  search::Genome without_summing_drivers(search::Genome genome) const;
  // Why the search was not to decide on this nest; empty if it was.
  const std::string& why_left_out(size_t loop) const { return nests_.at(loop).why_left_out; }

 private:
  struct Nest {
    double seconds = 0;
    int64_t runs = 0;
    std::set<size_t> devices;  // that can run it
    std::string why_left_out;
    schedule::Choices fixed;  // the choices that are made already
  };

  Nest survey(size_t loop, const Profile& profile, const Exclusions& exclusions) const;
  std::vector<search::Site> choose_sites();
  void add_followers(search::Plan& plan, std::set<size_t> covered, size_t device, int64_t most_runs) const;

  const Session& session_;
  std::map<size_t, Nest> nests_;  // by loop
  double total_seconds_ = 0;
  std::vector<size_t> loop_of_site_;
  search::Space space_{{}};
};

}  // namespace clocl::driver
