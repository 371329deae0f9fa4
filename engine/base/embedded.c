#include "base/embedded.h"

#include <glib.h>
#include <string.h>

const char *axn_embedded_text(const char *path) {
    for (const axn_embedded_file *file = axn_embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0) return file->text;
    return NULL;
}

static const char *included_text(const char *line) {
    if (!g_str_has_prefix(line, "#include \"kernels/")) return NULL;
    const char *start = strchr(line, '"') + 1;
    g_autofree char *path = g_strndup(start, strcspn(start, "\""));
    return axn_embedded_text(path);
}

static void expand(GString *out, const char *source, GHashTable *seen) {
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *text = included_text(*line);
        if (text) {
            if (g_hash_table_add(seen, (void *)text)) expand(out, text, seen);
        } else if (strcmp(*line, "#pragma once") != 0) {
            g_string_append_c(g_string_append(out, *line), '\n');
        }
    }
}

char *axn_embedded_expand(const char *source) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GString *out = g_string_new(NULL);
    expand(out, source, seen);
    return g_string_free(out, FALSE);
}
