/* The allocation functions of an offloaded program. Each calls the allocator that the program would have had, and
 * reports the block. They are weak, so a program may bring its own. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "offloader/support/c/heap_hooks.h"

#define INTERPOSED __attribute__((weak, visibility("default")))

static struct {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void* (*memalign)(size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  void* (*valloc)(size_t);
  void* (*pvalloc)(size_t);
  int (*posix_memalign)(void**, size_t, size_t);
  void (*free)(void*);
} next;

/* The first allocation comes before a second thread can exist. dlsym copes when its own allocations fail. */
__attribute__((cold, noinline)) static int find_next_allocator(void) {
  static volatile int searching;
  if (searching) return 0;
  searching = 1;
  next.malloc = dlsym(RTLD_NEXT, "malloc");
  next.calloc = dlsym(RTLD_NEXT, "calloc");
  next.realloc = dlsym(RTLD_NEXT, "realloc");
  next.memalign = dlsym(RTLD_NEXT, "memalign");
  next.aligned_alloc = dlsym(RTLD_NEXT, "aligned_alloc");
  next.valloc = dlsym(RTLD_NEXT, "valloc");
  next.pvalloc = dlsym(RTLD_NEXT, "pvalloc");
  next.posix_memalign = dlsym(RTLD_NEXT, "posix_memalign");
  next.free = dlsym(RTLD_NEXT, "free");
  return 1;
}

static inline int ready(void) { return next.free != NULL || find_next_allocator(); }

static inline void* reported(void* block, size_t size) {
  if (clocl_tracking && block != NULL) clocl_heap_allocated(block, size);
  return block;
}

INTERPOSED void* malloc(size_t size) { return ready() ? reported(next.malloc(size), size) : NULL; }
INTERPOSED void* valloc(size_t size) { return ready() ? reported(next.valloc(size), size) : NULL; }

INTERPOSED void* pvalloc(size_t size) {
  void* block = ready() ? next.pvalloc(size) : NULL;
  return reported(block, malloc_usable_size(block));
}

INTERPOSED void* calloc(size_t count, size_t size) {
  return ready() ? reported(next.calloc(count, size), count * size) : NULL;
}

INTERPOSED void* memalign(size_t alignment, size_t size) {
  return ready() ? reported(next.memalign(alignment, size), size) : NULL;
}

INTERPOSED void* aligned_alloc(size_t alignment, size_t size) {
  return ready() ? reported(next.aligned_alloc(alignment, size), size) : NULL;
}

INTERPOSED int posix_memalign(void** block, size_t alignment, size_t size) {
  const int error = ready() ? next.posix_memalign(block, alignment, size) : ENOMEM;
  if (error == 0) reported(*block, size);
  return error;
}

/* The C library's reallocarray, getline and the like call this one. */
INTERPOSED void* realloc(void* block, size_t size) {
  if (!ready()) return NULL;
  const size_t old_size = clocl_tracking && block != NULL ? clocl_heap_releasing(block, 1) : 0;
  void* moved = next.realloc(block, size);
  if (moved == NULL && size != 0 && old_size != 0) reported(block, old_size);
  return reported(moved, size);
}

static void free_reported(void* block) {
  if (block == NULL || !ready()) return;
  if (clocl_tracking) clocl_heap_releasing(block, 0);
  next.free(block);
}
INTERPOSED void free(void* block) __attribute__((alias("free_reported")));

extern void* const __dso_handle __attribute__((visibility("hidden"))); /* NOLINT(bugprone-reserved-identifier) */
const struct clocl_executable clocl_executable = {&__dso_handle, free_reported};
