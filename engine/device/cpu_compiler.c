#include "device/cpu_compiler.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "device/cache.h"
#include "device/driver.h"

#define COMMON_FLAGS                                                                               \
    "-std=gnu11 -O2 -ffp-contract=off -fno-math-errno -fPIC -shared -Wno-psabi "                   \
    "-Werror=implicit-function-declaration"

#ifdef AXN_SANITIZE
#define BUILD_FLAGS "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -g1 -DAXN_SANITIZE"
#else
#define BUILD_FLAGS "-Wl,-z,defs"
#endif

/* gcc's and clang's sanitizer run-times cannot share a process. */
#if defined(AXN_SANITIZE) && defined(__clang__)
#define DEFAULT_COMPILER "clang"
#else
#define DEFAULT_COMPILER "cc"
#endif

#ifdef __x86_64__

#define LIBRARIES "-lmvec -lm"

static int widest_vector(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 16;
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    return avx512 ? 64 : 32;
}

/* Naming the baseline overrides a compiler that was configured for a newer CPU than this one. */
static const char *feature_flags(int vector_bytes) {
    switch (vector_bytes) {
    case 64: return "-march=x86-64 -mavx2 -mfma -mavx512f -mavx512dq -mavx512vl -mavx512bw";
    case 32: return "-march=x86-64 -mavx2 -mfma";
    default: return "-march=x86-64 -msse2";
    }
}

#else

#define LIBRARIES "-lm"

static int widest_vector(void) { return 16; }
static const char *feature_flags(G_GNUC_UNUSED int vector_bytes) { return ""; }

#endif

axn_status axn_cpu_vector_bytes(int *bytes, axn_error *err) {
    *bytes = widest_vector();
    const char *text = g_getenv("AXONAL_VECTOR_BYTES");
    if (!text || !*text) return AXN_OK;
    gint64 most;
    if (!g_ascii_string_to_signed(text, 10, 16, 64, &most, NULL) || (most & (most - 1)) != 0)
        return axn_fail(err, AXN_ERR_INPUT, "AXONAL_VECTOR_BYTES is '%s'; use 16, 32 or 64", text);
    *bytes = MIN(*bytes, (int)most);
    return AXN_OK;
}

const char *axn_cpu_compiler(void) {
    const char *chosen = g_getenv("AXONAL_CC");
    return chosen && *chosen ? chosen : DEFAULT_COMPILER;
}

/* The flags let GLib use posix_spawn(): a fork is slow in a large process, and upsets some MPIs.
 * The C locale keeps the version, and so the cache key, the same for every user. */
static bool run(char **command, char **output, char **log, GError **error) {
    g_autofree char *program = g_find_program_in_path(command[0]);
    g_auto(GStrv) resolved = g_strdupv(command);
    if (program) {
        g_free(resolved[0]);
        resolved[0] = g_steal_pointer(&program);
    }
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    int status;
    return g_spawn_sync(NULL, resolved, environment,
                        G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_CLOEXEC_PIPES, NULL, NULL, output,
                        log, &status, error) &&
           g_spawn_check_wait_status(status, error);
}

static char *ask_version(const char *compiler) {
    char *command[] = {(char *)compiler, "--version", NULL};
    g_autofree char *output = NULL;
    g_autofree char *log = NULL;
    if (!run(command, &output, &log, NULL)) return NULL;
    return g_strndup(output, strcspn(output, "\n"));
}

char *axn_cpu_compiler_version(void) {
    static GMutex lock;
    static char *asked, *version;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree char *path = g_find_program_in_path(axn_cpu_compiler());
    if (!path) return NULL;
    if (!version || strcmp(asked, path) != 0) {
        g_free(asked);
        g_free(version);
        version = ask_version(path);
        asked = g_steal_pointer(&path);
    }
    return g_strdup(version);
}

/* A private folder, removed with its two files. */
typedef struct workspace {
    char *folder, *source, *library;
} workspace;

static void clear_workspace(workspace *space) {
    char *paths[] = {space->source, space->library, space->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (paths[i]) (void)g_remove(paths[i]);
        g_free(paths[i]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(workspace, clear_workspace)

static axn_status fail_temporary(axn_error *err, const GError *error) {
    return axn_fail(err, AXN_ERR_DEVICE, "cannot build a kernel: %s; set TMPDIR to another folder",
                    error->message);
}

static axn_status open_workspace(workspace *space, axn_error *err) {
    g_autoptr(GError) error = NULL;
    space->folder = g_dir_make_tmp("axonal-XXXXXX", &error);
    if (!space->folder) return fail_temporary(err, error);
    space->source = g_build_filename(space->folder, "kernel.c", NULL);
    space->library = g_build_filename(space->folder, "kernel.so", NULL);
    return AXN_OK;
}

static axn_status write_file(const char *path, const char *data, size_t size, axn_error *err) {
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, &error))
        return AXN_OK;
    return fail_temporary(err, error);
}

static void add_words(GStrvBuilder *command, const char *text) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++)
        if (**word) g_strv_builder_add(command, *word);
}

static axn_status compile(const char *source, const char *flags, GBytes **binary, axn_error *err) {
    g_auto(workspace) space = {0};
    AXN_TRY(open_workspace(&space, err));
    AXN_TRY(write_file(space.source, source, strlen(source), err));

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, axn_cpu_compiler());
    add_words(builder, flags);
    g_strv_builder_add_many(builder, "-o", space.library, space.source, NULL);
    add_words(builder, LIBRARIES);
    g_auto(GStrv) command = g_strv_builder_end(builder);

    g_autofree char *output = NULL;
    g_autofree char *log = NULL;
    g_autoptr(GError) error = NULL;
    char *data;
    size_t size;
    if (!run(command, &output, &log, &error) ||
        !g_file_get_contents(space.library, &data, &size, &error))
        return axn_fail_build(err, axn_cpu_compiler(), log && *log ? log : error->message);
    *binary = g_bytes_new_take(data, size);
    return AXN_OK;
}

static axn_status load_private_copy(GBytes *binary, void **library, axn_error *err) {
    g_auto(workspace) space = {0};
    AXN_TRY(open_workspace(&space, err));
    size_t size;
    const char *data = g_bytes_get_data(binary, &size);
    AXN_TRY(write_file(space.library, data, size, err));
    *library = dlopen(space.library, RTLD_NOW | RTLD_LOCAL);
    if (*library) return AXN_OK;
    return axn_fail(err, AXN_ERR_DEVICE,
                    "cannot load a compiled kernel: %s; AXONAL_CACHE or TMPDIR must be a folder "
                    "from which programs may run",
                    dlerror());
}

/* Profilers can read an entry that is loaded in place, but its folder may be mounted noexec. */
static bool load_entry(void *context, GBytes *binary, const char *path) {
    void **library = context;
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return *library || load_private_copy(binary, library, NULL) == AXN_OK;
}

axn_status axn_cpu_build(const char *source, int vector_bytes, void **library, axn_error *err) {
    struct utsname system = {0};
    (void)uname(&system);
    g_autofree char *flags =
        g_strjoin(" ", COMMON_FLAGS, BUILD_FLAGS, feature_flags(vector_bytes), NULL);
    g_autofree char *target = g_strjoin(" ", system.machine, flags, LIBRARIES, NULL);
    g_autofree char *version = axn_cpu_compiler_version();
    axn_cache_key key = {"cpu", source, target, version};
    if (axn_cache_fetch(&key, load_entry, library)) return AXN_OK;
    if (!version) {
        g_autofree char *cache = axn_cache_folder();
        return axn_fail(err, AXN_ERR_DEVICE,
                        "the C compiler '%s' does not run, and %s has no such kernel for %d-byte "
                        "vectors; install gcc or clang, name one in AXONAL_CC, or fill the cache "
                        "with `axonal compile` on a machine that has one",
                        axn_cpu_compiler(), cache, vector_bytes);
    }
    g_autoptr(GBytes) binary = NULL;
    axn_status status = compile(source, flags, &binary, err);
    if (status != AXN_OK) { /* some compute nodes have a cc but no headers or linker */
        key.compiler = NULL;
        return axn_cache_fetch(&key, load_entry, library) ? AXN_OK : status;
    }
    axn_cache_store(&key, binary);
    if (axn_cache_fetch(&key, load_entry, library)) return AXN_OK;
    return load_private_copy(binary, library, err);
}
