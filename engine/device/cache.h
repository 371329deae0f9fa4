/* Compiled kernels on disk, as FOLDER/BACK_END/HASH_OF_TARGET_AND_SOURCE/HASH_OF_COMPILER. */
#pragma once

#include "base/error.h"

/* AXONAL_CACHE, or else axonal in the user's cache folder. Free it with g_free(). */
char *axn_cache_folder(void);

/* Builds go on without a cache that cannot be written. This says whether they will be kept. */
axn_status axn_cache_check(axn_error *err);

typedef struct axn_cache_key {
    const char *back_end;
    const char *source;
    const char *target;   /* the flags, and the features of the hardware */
    const char *compiler; /* its version; NULL if there is none, which matches every compiler */
} axn_cache_key;

/* The file at path is the binary followed by a checksum. */
typedef bool axn_cache_loader(void *context, GBytes *binary, const char *path);

/* Offers intact entries to load until it accepts one. False is a miss. */
bool axn_cache_fetch(const axn_cache_key *key, axn_cache_loader *load, void *context);

/* Publishes by rename, so that a reader sees a whole entry or none. */
void axn_cache_store(const axn_cache_key *key, GBytes *binary);
