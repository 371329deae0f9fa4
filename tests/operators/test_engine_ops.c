/* The operators as the simulator calls them: in both precisions, at offsets in larger buffers. */
#include "operators/common.h"

enum { MARGIN = 5 };
static const double margin_value = -7;

static axn_ops *ops[2];

#define FOR_PRECISIONS(precision)                                                                  \
    for (axn_precision precision = AXN_SINGLE; precision <= AXN_DOUBLE && ops[precision];          \
         precision++)

static void ops_open(void) {
    OK(axn_ops_create(test_device, AXN_SINGLE, &ops[AXN_SINGLE], &error));
    if (axn_ops_create(test_device, AXN_DOUBLE, &ops[AXN_DOUBLE], &error) == AXN_OK) return;
    CU_ASSERT_FALSE(axn_device_describe(test_device)->has_double);
    printf("SKIPPED double precision: %s\n", error.message);
}

static void ops_finish(void) {
    OK(axn_device_wait(test_device, &error));
    for (int i = 0; i < 2; i++) g_clear_pointer(&ops[i], axn_ops_free);
}

/* The values, or zeros, between two margins. */
static axn_buffer *with_margins(axn_precision precision, const double *values, int64_t count) {
    size_t bytes = (count + 2 * MARGIN) * axn_real_size(precision);
    g_autofree void *host = g_malloc(bytes);
    for (int64_t i = -MARGIN; i < count + MARGIN; i++)
        axn_real_set(precision, host, MARGIN + i,
                     i < 0 || i >= count ? margin_value
                     : values            ? values[i]
                                         : 0);
    axn_buffer *buffer;
    OK(axn_ops_upload(ops[precision], host, bytes, &buffer, &error));
    return buffer;
}

static axn_span inside(axn_buffer *buffer) { return (axn_span){buffer, MARGIN}; }

static double *read_inside(axn_precision precision, const axn_buffer *buffer, int64_t count) {
    size_t bytes = (count + 2 * MARGIN) * axn_real_size(precision);
    g_autofree void *host = g_malloc(bytes);
    OK(axn_buffer_read(buffer, 0, host, bytes, &error));
    for (int i = 0; i < MARGIN; i++)
        CU_ASSERT(axn_real_get(precision, host, i) == margin_value &&
                  axn_real_get(precision, host, MARGIN + count + i) == margin_value);
    double *values = g_new(double, count + 1);
    for (int64_t i = 0; i < count; i++) values[i] = axn_real_get(precision, host, MARGIN + i);
    return values;
}

static bool holds(axn_precision precision, const axn_buffer *buffer, const double *wanted,
                  int64_t count) {
    g_autofree double *got = read_inside(precision, buffer, count);
    for (int64_t i = 0; i < count; i++)
        if (got[i] != wanted[i]) return false;
    return true;
}

static double *counting(int64_t count) {
    double *values = g_new(double, count + 1);
    for (int64_t i = 0; i < count; i++) values[i] = (double)i;
    return values;
}

static void check_transpose(const int64_t extents[3], const int order[3]) {
    int64_t size = extents[0] * extents[1] * extents[2];
    int64_t strides[] = {extents[1] * extents[2], extents[2], 1};
    g_autofree double *values = counting(size);
    g_autofree double *wanted = g_new0(double, size + 1);
    for (int64_t e = 0; e < size; e++)
        for (int64_t d = 2, rest = e; d >= 0; rest /= extents[order[d--]])
            wanted[e] += (double)(rest % extents[order[d]] * strides[order[d]]);
    FOR_PRECISIONS (precision) {
        g_autoptr(axn_buffer) in = with_margins(precision, values, size);
        g_autoptr(axn_buffer) out = with_margins(precision, NULL, size);
        OK(axn_ops_transpose(ops[precision], inside(in), 3, extents, order, inside(out), &error));
        CU_ASSERT(holds(precision, out, wanted, size));
    }
}

static void samples_move_from_lanes_to_runs(void) {
    for (int lanes = 1; lanes <= 32; lanes *= 2)
        check_transpose(INT64S(3, 203, lanes), (int[]){0, 2, 1});
    check_transpose(INT64S(2, 18, 203), (int[]){0, 2, 1});
    check_transpose(INT64S(0, 5, 16), (int[]){0, 2, 1});
    check_transpose(INT64S(1, 1, 1), (int[]){0, 2, 1});
    check_transpose(INT64S(131, 2, 135), (int[]){2, 1, 0});
    check_transpose(INT64S(5, 7, 9), (int[]){1, 0, 2});
}

static void rows_are_looked_up_in_each_table(void) {
    enum { TABLES = 3, ROWS = 11, COUNT = 70 };
    int32_t index[1 + COUNT] = {0};
    for (int e = 1; e <= COUNT; e++) index[e] = between(0, ROWS - 1);
    g_autoptr(axn_buffer) indices = NULL;
    OK(axn_ops_upload(ops[AXN_SINGLE], index, sizeof index, &indices, &error));
    for (int width = 1; width <= 16; width *= 4) {
        g_autofree double *values = counting(TABLES * ROWS * width);
        g_autofree double *wanted = g_new(double, TABLES *COUNT *width);
        for (int e = 0; e < TABLES * COUNT * width; e++) {
            int row = e / width / COUNT * ROWS + index[1 + e / width % COUNT];
            wanted[e] = row * width + e % width;
        }
        FOR_PRECISIONS (precision) {
            g_autoptr(axn_buffer) in = with_margins(precision, values, TABLES * ROWS * width);
            g_autoptr(axn_buffer) out = with_margins(precision, NULL, TABLES * COUNT * width);
            OK(axn_ops_tile_rows(ops[precision], inside(in), TABLES, ROWS, width,
                                 (axn_span){indices, 1}, COUNT, inside(out), &error));
            CU_ASSERT(holds(precision, out, wanted, TABLES * COUNT * width));
        }
    }
}

static void a_prepared_increment_keeps_its_precision(void) {
    FOR_PRECISIONS (precision) {
        double step = precision == AXN_DOUBLE ? 0x1p-40 : 0x1p-10, alpha = 1 + step;
        g_autoptr(axn_buffer) a = with_margins(precision, (double[]){1, 2}, 2);
        g_autoptr(axn_buffer) x = with_margins(precision, (double[]){1, -1, 4}, 3);
        g_autoptr(axn_buffer) y = with_margins(precision, NULL, 6);
        axn_increment_item item = {
            {MARGIN, 2, 1, 1, 1}, {MARGIN, 3, 1, 1, 1}, {MARGIN, 2, 3, 3, 1}, alpha, 0.5, 1};
        g_autoptr(axn_increment) launch = NULL;
        OK(axn_increment_create(ops[precision], &item, 1, true, true, &launch, &error));
        for (int run = 0; run < 2; run++) OK(axn_increment_run(launch, a, x, y, &error));
        double unit = 1.5 * alpha;
        CU_ASSERT(holds(precision, y, (double[]){unit, 0, 4 * unit, 2 * unit, 0, 8 * unit}, 6));
    }
}

static double *product(axn_precision precision, const double *a, const double *b, int m, int k,
                       int n) {
    g_autoptr(axn_buffer) left = with_margins(precision, a, m * k);
    g_autoptr(axn_buffer) right = with_margins(precision, b, k * n);
    g_autoptr(axn_buffer) out = with_margins(precision, NULL, m * n);
    OK(axn_ops_dot_ordered(ops[precision], inside(left), inside(right), m, k, n, inside(out),
                           &error));
    return read_inside(precision, out, m * n);
}

static double *normals(int count) {
    double *values = g_new0(double, count + 1);
    for (int i = 0; i < count; i++) values[i] = normal();
    return values;
}

static void a_row_of_a_product_does_not_depend_on_the_others(void) {
    for (int trial = 0; trial < 25; trial++) {
        int m = between(1, 5), k = trial == 0 ? 0 : between(1, 200), n = 1 + 3 * trial;
        g_autofree double *a = normals(m * k);
        g_autofree double *b = normals(k * n);
        FOR_PRECISIONS (precision) {
            g_autofree double *all = product(precision, a, b, m, k, n);
            g_autofree double *last = product(precision, a + (m - 1) * k, b, 1, k, n);
            CU_ASSERT(memcmp(all + (m - 1) * n, last, n * sizeof *last) == 0);
            for (int e = 0; e < m * n; e++) {
                double sum = 0;
                for (int t = 0; t < k; t++) sum += a[e / n * k + t] * b[t * n + e % n];
                CU_ASSERT_DOUBLE_EQUAL(all[e], sum, precision == AXN_DOUBLE ? 1e-12 : 3e-5);
            }
        }
    }
}

/* A running float32 sum of these is 1% off. */
static void a_million_terms_do_not_drift(void) {
    enum { TERMS = 1000000 };
    g_autofree double *tenths = g_new(double, TERMS);
    g_autofree double *ones = g_new(double, TERMS);
    for (int t = 0; t < TERMS; t++) tenths[t] = 0.1, ones[t] = 1;
    g_autofree double *sum = product(AXN_SINGLE, tenths, ones, 1, TERMS, 1);
    CU_ASSERT_DOUBLE_EQUAL(*sum, 1e5, 1);
}

int main(void) {
    CU_TestInfo tests[] = WITH_CONTEXT(TEST(ops_open), TEST(samples_move_from_lanes_to_runs),
                                       TEST(rows_are_looked_up_in_each_table),
                                       TEST(a_prepared_increment_keeps_its_precision),
                                       TEST(a_row_of_a_product_does_not_depend_on_the_others),
                                       TEST(a_million_terms_do_not_drift), TEST(ops_finish));
    return run_operator_suite("the engine's operators", tests);
}
