/* libconfig text as users save it, parsed without libconfig's traps. */
#pragma once

#include <libconfig.h>

#include "base/error.h"

/* Parses text into config, which the caller has initialised and will destroy. Messages start
 * with "NAME:LINE". Every setting keeps its line number. Whatever brackets the user wrote, a
 * sequence arrives as a list (CONFIG_TYPE_LIST), and a whole number as CONFIG_TYPE_INT64. */
axn_status axn_source_parse(const char *text, const char *name, config_t *config, axn_error *err);

/* Reads a config or model file into UTF-8 text. Free it with g_free(). */
axn_status axn_source_read(const char *path, char **text, axn_error *err);
