/* A sampling profiler, for the share of time in loops that have no timer around them. */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "offloader/sandbox/settings.h"

enum { kMostFrames = 64, kPeriodNanoseconds = 2000000, kSignalsBelowLast = 3 };

static char sample_file[4096];
static uintptr_t load_address, code_begin, code_end;

/* The first module is the executable. */
static int find_code(struct dl_phdr_info* module, size_t size, void* context) {
  (void)size, (void)context;
  load_address = module->dlpi_addr;
  for (const ElfW(Phdr)* part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; ++part) {
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
    code_begin = load_address + part->p_vaddr;
    code_end = code_begin + part->p_memsz;
  }
  return 1;
}

/* The file is opened each time, since the program may close descriptors that it does not know. */
static void take_sample(int signal) {
  (void)signal;
  const int saved = errno;
  void* frames[kMostFrames];
  uint64_t record[kMostFrames + 1];
  size_t count = 0;
  /* Frame 0 is ours, 1 is the kernel's, and 2 is where the program was. The rest are just past their calls. */
  for (int frame = 2, depth = backtrace(frames, kMostFrames); frame < depth; ++frame) {
    const uintptr_t address = (uintptr_t)frames[frame] - (frame > 2);
    if (address >= code_begin && address < code_end) record[count++] = address - load_address;
  }
  record[count++] = 0;
  const int file = (int)syscall(SYS_openat, AT_FDCWD, sample_file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  syscall(SYS_write, file, record, count * sizeof *record);
  syscall(SYS_close, file);
  errno = saved;
}

/* The timer counts processor time, so it wakes no sleeper, and it ends at a fork or an exec. */
__attribute__((constructor)) static void start_sampling(void) {
  const char* file = getenv(CLOCL_SANDBOX_SAMPLES);
  const char* wanted = getenv(CLOCL_SANDBOX_SAMPLED);
  char program[sizeof sample_file] = "";
  if (!file || !wanted || strlen(file) >= sizeof sample_file) return;
  if (syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1) < 0) return;
  if (strcmp(program, wanted) != 0) return;
  strcpy(sample_file, file);
  dl_iterate_phdr(find_code, NULL);
  void* frame;
  backtrace(&frame, 1); /* loads the unwinder, which a handler must not do */

  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX - kSignalsBelowLast};
  const struct sigaction action = {.sa_handler = take_sample, .sa_flags = SA_RESTART};
  const struct itimerspec period = {{0, kPeriodNanoseconds}, {0, kPeriodNanoseconds}};
  timer_t timer;
  if (sigaction(event.sigev_signo, &action, NULL) == 0 && timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0) {
    timer_settime(timer, 0, &period, NULL);
  }
}
