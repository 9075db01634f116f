/* Keeps drivers away from the program's random numbers. NVIDIA's compiler, for one, calls rand(), which would change
 * what the program draws next. A driver gets a generator of its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>

#include "offloader/support/c/heap_hooks.h"

extern const char __executable_start[], etext[]; /* NOLINT(bugprone-reserved-identifier) */

static _Thread_local unsigned short drivers_state[3];

static int is_driver(const char* caller) {
  return (caller < __executable_start || caller >= etext) && clocl_is_driver_thread();
}

static void seed_for_driver(long seed) {
  drivers_state[0] = 0;
  drivers_state[1] = (unsigned short)seed;
  drivers_state[2] = (unsigned short)(seed >> 16);
}

#define INTERPOSED __attribute__((weak, visibility("default")))
#define NEXT(name)                       \
  static __typeof__(&name) _Atomic next; \
  if (!next) next = (__typeof__(&name))dlsym(RTLD_NEXT, #name)

#define DRAW(type, name, drivers_version)                                                          \
  INTERPOSED type name(void) {                                                                     \
    NEXT(name);                                                                                    \
    return is_driver(__builtin_return_address(0)) ? (type)drivers_version(drivers_state) : next(); \
  }

#define SEED(type, name)                                                         \
  INTERPOSED void name(type seed) {                                              \
    NEXT(name);                                                                  \
    is_driver(__builtin_return_address(0)) ? seed_for_driver(seed) : next(seed); \
  }

DRAW(int, rand, nrand48)
DRAW(long, random, nrand48)
DRAW(long, lrand48, nrand48)
DRAW(long, mrand48, jrand48)
DRAW(double, drand48, erand48)
SEED(unsigned, srand)
SEED(unsigned, srandom)
SEED(long, srand48)
