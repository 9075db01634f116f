/* A trial does not outlive clocl-offload, even when that is killed outright. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "offloader/sandbox/settings.h"

__attribute__((constructor)) static void end_with_driver(void) {
  const char* driver = getenv(CLOCL_SANDBOX_DRIVER);
  if (driver && strtol(driver, NULL, 10) == getppid()) prctl(PR_SET_PDEATHSIG, SIGKILL);
}
