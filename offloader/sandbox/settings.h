/* The environment through which clocl-offload steers libclocl-sandbox.so, which it preloads into every run. */
#pragma once

/* A canonical folder. What the program writes to PATH goes to FOLDER/files/PATH. For each file that it removes,
 * FOLDER/removed/ gets a symbolic link whose text is that file's path. */
#define CLOCL_SANDBOX_FOLDER "CLOCL_SANDBOX_FOLDER"
#define CLOCL_SANDBOX_FILES "files"
#define CLOCL_SANDBOX_REMOVED "removed"
/* Canonical folders that are written directly, one a line. */
#define CLOCL_SANDBOX_SHARED "CLOCL_SANDBOX_SHARED"
/* If set, the clocks show another date and jump ahead at every reading. */
#define CLOCL_SANDBOX_SKEW "CLOCL_SANDBOX_SKEW"
/* When the executable is the one that the first names, its stack is sampled into the second. A sample is a list of
 * 64-bit addresses within the executable, innermost first, that ends with 0. */
#define CLOCL_SANDBOX_SAMPLED "CLOCL_SANDBOX_SAMPLED"
#define CLOCL_SANDBOX_SAMPLES "CLOCL_SANDBOX_SAMPLES"
/* A process id. Its children end when it does. */
#define CLOCL_SANDBOX_DRIVER "CLOCL_SANDBOX_DRIVER"
