/* The files of kernels/ and models/, built into the library. */
#pragma once

typedef struct axn_embedded_file {
    const char *path; /* such as "models/neural/linear.cfg" */
    const char *text;
} axn_embedded_file;

/* Sorted by path; a NULL path ends the list. */
extern const axn_embedded_file axn_embedded_files[];

/* NULL if there is no such file. */
const char *axn_embedded_text(const char *path);

/* Returns source with each line `#include "kernels/..."` replaced by that file, the first time
 * it is named, so that run-time compilers need no files. Free it with g_free(). */
char *axn_embedded_expand(const char *source);
