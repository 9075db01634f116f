// How the search tries many routines for a nest in one run of the program. The program stops at a run of the nest, and
// does that run with each routine that it is sent, undoing it every time.
//
// CLOCL_OFFLOAD_TUNE names a folder. Its file `stops` has a line "NEST RUN" for each stop; runs count from 1. Requests
// and replies are lines in two named pipes. Times are in nanoseconds.
//
//   request           reply
//                     at NEST
//   build FILE        built                            FILE is a placement in the folder, whose nests are the routines
//   time NAME LIMIT   timed TOTAL [KERNEL TIME]...     a routine that seems slower than LIMIT is timed only roughly
//                     failed REASON
//   go                                                 the program goes on to its next stop
#pragma once

namespace clocl::launch::tuning {

constexpr const char* kFolderVariable = "CLOCL_OFFLOAD_TUNE";
constexpr const char* kStopsFile = "stops";
constexpr const char* kRequestPipe = "requests";
constexpr const char* kReplyPipe = "replies";

// In a check, a placement's nest of the name ID + kStandInSuffix runs in place of the original loop of the nest ID.
constexpr const char* kStandInSuffix = "+";

constexpr const char* kAt = "at";
constexpr const char* kBuild = "build";
constexpr const char* kBuilt = "built";
constexpr const char* kTime = "time";
constexpr const char* kTimed = "timed";
constexpr const char* kFailed = "failed";
constexpr const char* kGo = "go";

}  // namespace clocl::launch::tuning
