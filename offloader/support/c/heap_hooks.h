/* What libclocl-heap.a, inside the program, and libclocl-offload.so tell each other. */
#ifndef CLOCL_HEAP_HOOKS_H
#define CLOCL_HEAP_HOOKS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* What only the executable knows about itself. */
struct clocl_executable {
  void* const* dso_handle; /* under which its exit handlers are registered; holds null unless it is a PIE */
  void (*own_free)(void*); /* ours; the program may have replaced it */
};
extern const struct clocl_executable clocl_executable;

extern int clocl_tracking; /* not 0 if the calls below are wanted */
void clocl_heap_allocated(void* block, size_t size);
/* Before a block is freed or, if it `moves`, reallocated. Returns its size if it was known, else 0. */
size_t clocl_heap_releasing(void* block, int moves);

/* Whether the library or a driver is at work on this thread. */
int clocl_is_driver_thread(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
