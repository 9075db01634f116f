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
