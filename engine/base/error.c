#include "base/error.h"

static void store(axn_error *err, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_strlcpy(err->message, valid, sizeof err->message);
    const char *end; /* the cut may have split a character */
    g_utf8_validate(err->message, -1, &end);
    err->message[end - err->message] = '\0';
}

void axn_error_set(axn_error *err, const char *format, ...) {
    if (!err) return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    store(err, text);
}

void axn_error_prefix(axn_error *err, const char *format, ...) {
    if (!err) return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    axn_error_set(err, "%s:%s%s", context, err->message[0] == '\n' ? "" : " ", err->message);
}
