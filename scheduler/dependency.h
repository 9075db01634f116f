// What a command must do about an event in its wait list.
#pragma once

namespace clocl::scheduler {

enum class Progress {
  kHeld,    // Not yet given to a device. A user event stays here until it ends.
  kIssued,  // In a device's queue, where it will end without further help.
  kComplete,
  kFailed,
};

enum class Distance { kSameQueue, kSameDevice, kElsewhere };

enum class Wait {
  kNone,
  kOnDevice,     // The command can be issued now, behind the event's fence.
  kUntilIssued,  // The command is held until then.
  kUntilEnded,   // Likewise; one driver cannot wait for another.
  kFail,
};

constexpr Wait wait_for(Progress progress, Distance distance) {
  if (progress == Progress::kComplete) return Wait::kNone;
  if (progress == Progress::kFailed) return Wait::kFail;
  if (distance == Distance::kElsewhere) return Wait::kUntilEnded;
  if (progress == Progress::kHeld) return Wait::kUntilIssued;
  return distance == Distance::kSameQueue ? Wait::kNone : Wait::kOnDevice;
}

}  // namespace clocl::scheduler
