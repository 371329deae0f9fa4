/* From a reference to the reader of its format, which is told by content, not by extension. */
#include <string.h>

#include "io/read/formats.h"

static char *locate(const char *reference, size_t length, const char *folder) {
    g_autofree char *path = g_strndup(reference, length);
    if (g_str_has_prefix(path, "~/")) return g_build_filename(g_get_home_dir(), path + 2, NULL);
    if (!folder || g_path_is_absolute(path)) return g_steal_pointer(&path);
    return g_build_filename(folder, path, NULL);
}

/* Paths and names may both hold colons, so the longest path that exists wins. */
static char *split_reference(const char *reference, const char *folder, const char **name) {
    size_t whole = strlen(reference);
    *name = NULL;
    for (size_t length = whole; length > 0; length--) {
        if (length < whole && reference[length] != ':') continue;
        g_autofree char *path = locate(reference, length, folder);
        if (!g_file_test(path, G_FILE_TEST_EXISTS)) continue;
        if (length + 1 < whole) *name = reference + length + 1;
        return g_steal_pointer(&path);
    }
    const char *colon = strrchr(reference, ':');
    bool has_name = colon && memchr(reference, '.', (size_t)(colon - reference));
    return locate(reference, has_name ? (size_t)(colon - reference) : whole, folder);
}

char *axn_reference_path(const char *reference, const char *folder) {
    const char *name;
    return split_reference(reference, folder, &name);
}

static bool find_name(const GPtrArray *names, const char *name, guint *index) {
    if (g_ptr_array_find_with_equal_func((GPtrArray *)names, name, g_str_equal, index)) return true;
    int n_alike = 0;
    for (guint i = 0; i < names->len; i++)
        if (g_ascii_strcasecmp(names->pdata[i], name) == 0 && n_alike++ == 0) *index = i;
    return n_alike == 1;
}

axn_status axn_choose_array(const GPtrArray *names, const char *name, guint *index,
                            axn_error *err) {
    enum { MOST_LISTED = 20 };
    *index = 0;
    if (names->len == 0) return axn_fail(err, AXN_ERR_INPUT, "the file holds no numeric array");
    if (name ? find_name(names, name, index) : names->len == 1) return AXN_OK;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > MOST_LISTED)
        g_string_append_printf(list, " and %u more", names->len - MOST_LISTED);
    if (name)
        return axn_fail(err, AXN_ERR_INPUT, "there is no numeric array \"%s\"; the file holds %s",
                        name, list->str);
    return axn_fail(err, AXN_ERR_INPUT,
                    "the file holds several arrays (%s); name one by adding, say, \":%s\" to the "
                    "path",
                    list->str, (char *)names->pdata[0]);
}

axn_status axn_read_stream(axn_stream *stream, axn_content *out, axn_error *err) {
    if (axn_stream_starts_with(stream, "\x93NUMPY")) return axn_read_npy(stream, out, err);
    if (axn_stream_starts_with(stream, "%%MatrixMarket")) return axn_read_market(stream, out, err);
    if (axn_stream_starts_with(stream, "\xff\xfe") || axn_stream_starts_with(stream, "\xfe\xff"))
        return axn_fail(err, AXN_ERR_INPUT, "this is UTF-16 text; save it as UTF-8");
    if (axn_stream_is_binary(stream))
        return axn_fail(err, AXN_ERR_INPUT,
                        "this is none of the formats that Axonal reads: UTF-8 text, .npy, .npz, "
                        ".mat, Matrix Market, HDF5 or zip");
    return axn_read_text(stream, out, err);
}

/* Version 4 has no signature, and FSL calls its text files .mat. */
static bool is_mat(const axn_stream *stream, const char *path) {
    if (axn_stream_starts_with(stream, "MATLAB 5.0 MAT-file") ||
        axn_stream_starts_with(stream, "MATLAB 7.3 MAT-file"))
        return true;
    const char *extension = strrchr(path, '.');
    return extension && !g_ascii_strcasecmp(extension, ".mat") && axn_stream_is_binary(stream) &&
           !axn_stream_starts_with(stream, "\x89HDF");
}

static axn_status read_file(const char *path, const char *name, axn_content *out, axn_error *err) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return axn_fail(err, AXN_ERR_INPUT,
                        "this is a folder; name a file in it, or give a TVB connectivity as "
                        "connectome.file");
    g_autoptr(axn_stream) stream = NULL;
    AXN_TRY(axn_stream_open_file(path, &stream, err));
    if (!axn_stream_is_packed(stream)) {
        if (axn_stream_starts_with(stream, "PK\3\4") || axn_stream_starts_with(stream, "PK\5\6"))
            return axn_read_zip(path, name, out, err);
        if (is_mat(stream, path)) return axn_read_mat(path, name, out, err);
        if (axn_stream_is_binary(stream) && axn_is_hdf5(path))
            return axn_read_hdf5(path, name, out, err);
    }
    if (name)
        return axn_fail(err, AXN_ERR_INPUT, "this file has no named arrays; leave out \":%s\"",
                        name);
    return axn_read_stream(stream, out, err);
}

/* Sets whichever of dense and sparse is not NULL. */
static axn_status read_reference(const char *reference, const char *folder, axn_array **dense,
                                 axn_sparse **sparse, axn_error *err) {
    const char *name;
    g_autofree char *path = split_reference(reference, folder, &name);
    g_auto(axn_content) content = {0};
    axn_status status = read_file(path, name, &content, err);
    if (status == AXN_OK)
        status = dense ? axn_content_to_array(&content, dense, err)
                       : axn_content_to_sparse(&content, sparse, err);
    if (status != AXN_OK) axn_error_prefix(err, "%s%s%s", path, name ? ":" : "", name ? name : "");
    return status;
}

axn_status axn_array_read(const char *reference, const char *folder, axn_array **out,
                          axn_error *err) {
    *out = NULL;
    return read_reference(reference, folder, out, NULL, err);
}

axn_status axn_sparse_read(const char *reference, const char *folder, axn_sparse **out,
                           axn_error *err) {
    *out = NULL;
    return read_reference(reference, folder, NULL, out, err);
}
