// clocl's program binary: a back end's binary, with what the back end cannot recover from it.
#pragma once

#include <optional>

#include "devices/device.h"

namespace clocl::runtime {

struct Binary {
  std::string origin;  // What it is valid for; it must equal what the reader expects.
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::string log;
  std::vector<devices::Signature> signatures;
  devices::Blob code;

  devices::Blob pack() const;
  // Whether the bytes claim to be in this format.
  static bool recognises(std::string_view bytes);
  // Empty if they are damaged or of another version.
  static std::optional<Binary> unpack(std::string_view bytes);
};

// 64-bit FNV-1a, which is the same in every build.
uint64_t fingerprint(std::string_view bytes);

}  // namespace clocl::runtime
