#include "sim/locality.h"

/* The past of this many sources fits in the last-level cache. */
#define SOURCES_IN_CACHE 16384
#define LEAST_GAIN 0.25 /* of all reads */
#define ROWS_JUDGED 100000

/* Breadth first, as in Cuthill and McKee's ordering. */
static int32_t *breadth_first(const axn_connectome *c, int32_t n) {
    int32_t *order = g_new0(int32_t, n), end = 0;
    g_autofree bool *is_queued = g_new0(bool, n);
    for (int32_t next = 0, seed = 0; next < n; next++) {
        if (next == end) {
            while (is_queued[seed]) seed++;
            is_queued[order[end++] = seed] = true;
        }
        for (int64_t e = c->row_start[order[next]]; end < n && e < c->row_start[order[next] + 1];
             e++)
            if (!is_queued[c->source[e]]) is_queued[order[end++] = c->source[e]] = true;
    }
    return order;
}

/* The share of reads whose source is still cached, over the rows in the middle of the order. */
static double hit_rate(const axn_connectome *c, int32_t n, const int32_t *order) {
    g_autofree int64_t *loaded_at = g_new0(int64_t, n);
    int64_t n_loads = SOURCES_IN_CACHE, n_reads = 0;
    for (int32_t i = MAX(0, (n - ROWS_JUDGED) / 2), end = MIN(n, i + ROWS_JUDGED); i < end; i++) {
        int32_t row = order ? order[i] : i;
        for (int64_t e = c->row_start[row]; e < c->row_start[row + 1]; e++, n_reads++)
            if (n_loads - loaded_at[c->source[e]] >= SOURCES_IN_CACHE)
                loaded_at[c->source[e]] = ++n_loads;
    }
    return n_reads ? 1 - (double)(n_loads - SOURCES_IN_CACHE) / (double)n_reads : 1;
}

int32_t *axn_local_order(const axn_connectome *connectome, int32_t n_regions) {
    if (n_regions <= SOURCES_IN_CACHE) return NULL;
    double needed = hit_rate(connectome, n_regions, NULL) + LEAST_GAIN;
    if (needed > 1) return NULL;
    g_autofree int32_t *order = breadth_first(connectome, n_regions);
    return hit_rate(connectome, n_regions, order) > needed ? g_steal_pointer(&order) : NULL;
}
