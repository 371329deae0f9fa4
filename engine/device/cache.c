#include "device/cache.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { DIGEST_LENGTH = 64, NAME_LENGTH = 32 };

char *axn_cache_folder(void) {
    const char *chosen = g_getenv("AXONAL_CACHE");
    if (chosen && *chosen) return g_canonicalize_filename(chosen, NULL);
    return g_build_filename(g_get_user_cache_dir(), "axonal", NULL);
}

axn_status axn_cache_check(axn_error *err) {
    g_autofree char *folder = axn_cache_folder();
    if (g_mkdir_with_parents(folder, 0755) == 0 && access(folder, W_OK | X_OK) == 0) return AXN_OK;
    return axn_fail(err, AXN_ERR_IO,
                    "cannot write to the kernel cache %s: %s; set AXONAL_CACHE to another folder",
                    folder, g_strerror(errno));
}

static char *digest(const char *label, const void *data, size_t size) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)label, (gssize)strlen(label) + 1);
    g_checksum_update(checksum, data, (gssize)size);
    return g_strdup(g_checksum_get_string(checksum));
}

static char *hashed_name(const char *label, const char *text) {
    char *name = digest(label, text, strlen(text));
    name[NAME_LENGTH] = '\0';
    return name;
}

static char *entry_folder(const axn_cache_key *key) {
    g_autofree char *root = axn_cache_folder();
    g_autofree char *name = hashed_name(key->target, key->source);
    return g_build_filename(root, key->back_end, name, NULL);
}

/* Covering the folder's name rejects an entry that was copied from another kernel's. */
static char *entry_checksum(const char *folder, const void *binary, size_t size) {
    g_autofree char *name = g_path_get_basename(folder);
    return digest(name, binary, size);
}

static bool offer(const char *folder, const char *name, axn_cache_loader *load, void *context) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *entry = NULL;
    size_t size;
    if (!g_file_get_contents(path, &entry, &size, NULL) || size <= DIGEST_LENGTH) return false;
    size -= DIGEST_LENGTH;
    g_autofree char *checksum = entry_checksum(folder, entry, size);
    if (memcmp(checksum, entry + size, DIGEST_LENGTH) != 0) return false;
    g_autoptr(GBytes) binary = g_bytes_new_take(g_steal_pointer(&entry), size);
    return load(context, binary, path);
}

bool axn_cache_fetch(const axn_cache_key *key, axn_cache_loader *load, void *context) {
    g_autofree char *folder = entry_folder(key);
    if (key->compiler) {
        g_autofree char *name = hashed_name("", key->compiler);
        return offer(folder, name, load, context);
    }
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (strlen(name) == NAME_LENGTH && offer(folder, name, load, context)) return true;
    return false;
}

void axn_cache_store(const axn_cache_key *key, GBytes *binary) {
    g_autofree char *folder = entry_folder(key);
    if (g_mkdir_with_parents(folder, 0755) != 0) return;
    size_t size;
    const char *data = g_bytes_get_data(binary, &size);
    g_autofree char *checksum = entry_checksum(folder, data, size);
    g_autoptr(GString) entry = g_string_append(g_string_new_len(data, (gssize)size), checksum);
    g_autofree char *name = hashed_name("", key->compiler);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    /* The checksum catches what a crash leaves, so there is no need to wait for the disk. */
    (void)g_file_set_contents_full(
        path, entry->str, (gssize)entry->len,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0644, NULL);
}
