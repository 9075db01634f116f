// The end of a search. The best trial may have been lucky, and no trial was the program that the user will get.
#pragma once

#include "offloader/driver/lab.h"

namespace clocl::driver {

// Measures the best plans again, has the winner's nests checked, builds it with no other nest, and runs that build
// against the original. Delivers the original unless the build clearly wins.
Delivery hold_finals(Lab& lab);

// The original, with `reason` as the rest of a sentence.
Delivery original_because(Session& session, const std::string& reason);

}  // namespace clocl::driver
