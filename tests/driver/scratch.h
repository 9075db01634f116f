#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include "offloader/process/files.h"

namespace clocl {

// A test with an empty folder, whose name has a space in it.
class InScratch : public testing::Test {
 protected:
  std::filesystem::path at(const std::string& name) const { return folder_.path() / name; }

  std::filesystem::path put(const std::string& name, std::string_view contents) const {
    std::filesystem::create_directories(at(name).parent_path());
    process::write_file(at(name), contents);
    return at(name);
  }

 private:
  process::ScratchFolder folder_{std::filesystem::canonical(testing::TempDir()) /
                                 ("clocl test " + std::to_string(getpid()))};
};

}  // namespace clocl
