/* Building error messages. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "axonal.h"

void axn_error_set(axn_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "CONTEXT: " before the message. */
void axn_error_prefix(axn_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the message and has the value of status. */
#define axn_fail(err, status, ...) (axn_error_set((err), __VA_ARGS__), (status))

/* Returns a failure at once, so whatever the caller holds must be g_autofree or g_autoptr, or
 * belong to an object that someone else frees. */
#define AXN_TRY(call)                                                                              \
    do {                                                                                           \
        axn_status tried = (call);                                                                 \
        if (tried != AXN_OK) return tried;                                                         \
    } while (0)
