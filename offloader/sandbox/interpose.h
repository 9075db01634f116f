#pragma once

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

/* The C library's own function of that name. */
#define REAL(name)                                                \
  ({                                                              \
    static __typeof__(&name) _Atomic next;                        \
    if (!next) next = (__typeof__(&name))dlsym(RTLD_NEXT, #name); \
    (__typeof__(&name))next;                                      \
  })
