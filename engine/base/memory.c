#include "base/memory.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Slurm and containers set the limit on the process's own group or on any group above it. */
static double cgroup_limit(void) {
    g_autofree char *groups = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL)) return INFINITY;
    char *group = strstr(groups, "0::/");
    if (!group) return INFINITY;
    group += strlen("0::");
    double limit = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", group, "/memory.max", NULL);
        g_autofree char *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL) && g_ascii_isdigit(text[0]))
            limit = fmin(limit, g_ascii_strtod(text, NULL));
    }
    return limit;
}

double axn_memory_limit(void) {
    double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY)
        limit = fmin(limit, (double)address_space.rlim_cur);
    return fmin(limit, cgroup_limit());
}

axn_status axn_memory_check(double bytes, const char *what, axn_error *err) {
    double limit = axn_memory_limit();
    if (bytes <= limit) return AXN_OK;
    return axn_fail(err, AXN_ERR_INPUT, "%s needs %.3g GB, but this machine has %.3g GB", what,
                    bytes / 1e9, limit / 1e9);
}
