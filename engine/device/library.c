#include "device/library.h"

#include <dlfcn.h>
#include <string.h>

enum { OLDEST_TOOLKIT = 11 };

axn_status axn_library_bind(void *library, const char *const *names, void *table, axn_error *err) {
    for (size_t i = 0; names[i]; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return axn_fail(err, AXN_ERR_DEVICE, "%s is missing; its library is too old", names[i]);
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return AXN_OK;
}

static void *open_in_toolkit(const char *file) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    const char *roots[] = {g_getenv("CUDA_HOME"), g_getenv("CUDA_PATH"), "/usr/local/cuda"};
    const char *folders[] = {"lib64", "lib"};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
        if (!roots[i] || !*roots[i]) continue;
        for (size_t j = 0; !library && j < G_N_ELEMENTS(folders); j++) {
            g_autofree char *path = g_build_filename(roots[i], folders[j], file, NULL);
            library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        }
    }
    return library;
}

axn_status axn_library_open_toolkit(const char *name, int newest, void **library, axn_error *err) {
    for (int major = newest; major >= OLDEST_TOOLKIT; major--) {
        bool minor_too = major == 11 && strcmp(name, "nvrtc") == 0; /* 11.2 to 11.8 share a name */
        g_autofree char *file =
            g_strdup_printf("lib%s.so.%d%s", name, major, minor_too ? ".2" : "");
        *library = open_in_toolkit(file);
        if (*library) return AXN_OK;
    }
    return axn_fail(err, AXN_ERR_DEVICE,
                    "found no lib%s of CUDA %d to %d; install the CUDA Toolkit, or name its folder "
                    "in CUDA_HOME",
                    name, OLDEST_TOOLKIT, newest);
}
