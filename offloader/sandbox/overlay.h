/* A copy-on-write view of the file system. It allocates nothing and keeps its state on disk, so it works in signal
 * handlers, after fork, and across the processes of a script. */
#pragma once

#include <limits.h>
#include <stdbool.h>

enum intent {
  LOOK,    /* changes nothing */
  MODIFY,  /* changes what is there, or creates it */
  REWRITE, /* likewise, but the old contents are not needed */
};

/* The path to hand to the kernel in place of `path`: `path` itself, or an absolute one in `buffer`. `follow` says
 * whether a symbolic link in the last place is followed. Leaves errno alone. */
const char* overlay_path(int directory, const char* path, enum intent intent, bool follow, char buffer[PATH_MAX]);

/* The canonical name of `path` if that leads to a file which exists only among the copies. */
bool overlay_name_of_copy(const char* path, char name[PATH_MAX]);

/* As unlinkat and renameat2. A folder that existed before the run cannot be renamed: EXDEV, as in overlayfs. */
int overlay_remove(int directory, const char* path, int flags);
int overlay_rename(int from_directory, const char* from, int to_directory, const char* to, unsigned flags);
