/* tile and merged tile. */
#include "operators/common.h"

static const float tenths[] = {0.1f, 0.2f, 0.3f, 0.4f, 0.5f, 0.6f};
static const int32_t indices[] = {2, 1, 3, 0, 1, 4, 0, 3, 5, 2};
static const float values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};

#define WORKED CLOSE(1e-5, 1e-8)

static void check_worked(bool weighted, bool reverse, const float *wanted) {
    g_autoptr(axn_matrix) table = upload(tenths, 6, 1);
    axn_matrix *out = NULL;
    OK(axn_tile(table, indices, 10, weighted ? values : NULL, weighted ? 10 : 0,
                INT32S(3, 4, 6, 6, 10), 5, 3, reverse, &out, &error));
    CU_ASSERT(result_is(&out, 5, 3, wanted, WORKED));
}

static void worked_examples(void) {
    check_worked(true, false, FLOATS(.3, .4, 1.2, .4, 0, 0, 1, 3, 0, 0, 0, 0, .7, 3.2, 5.4));
    check_worked(true, true, FLOATS(1.2, .4, .3, .4, 0, 0, 3, 1, 0, 0, 0, 0, 3, 5.4, 3.2));
    check_worked(false, false, FLOATS(.3, .2, .4, .1, 0, 0, .2, .5, 0, 0, 0, 0, .1, .4, .6));
    check_worked(false, true, FLOATS(.4, .2, .3, .1, 0, 0, .5, .2, 0, 0, 0, 0, .3, .6, .4));
}

static void merged_examples(void) {
    const float wanted[2][18] = {{.3, .4, 0, 0, 0, 0, 1.2, 0, 0, .4, 0, 0, 1, 3, 0, .7, 3.2, 5.4},
                                 {.4, .3, 0, 0, 0, 0, 1.2, 0, 0, .4, 0, 0, 3, 1, 0, 3, 5.4, 3.2}};
    g_autoptr(axn_matrix) table = upload(tenths, 6, 1);
    for (int reverse = 0; reverse < 2; reverse++) {
        axn_matrix *out = NULL;
        OK(axn_merged_tile(table, indices, 10, values, 10, INT32S(2, 4, 10), 3,
                           INT32S(2, 2, 3, 4, 6, 10), 6, 3, reverse, &out, &error));
        CU_ASSERT(result_is(&out, 3, 6, wanted[reverse], WORKED));
    }
}

static void a_list_is_cut_in_mid_row(void) {
    const float wanted[2][9] = {{0, 0, 0, 1, 2, 50, -3, -4, 0}, {0, 0, 0, 300, 400, 50, -3, -4, 0}};
    g_autoptr(axn_matrix) table = upload(values, 3, 2);
    for (int reverse = 0; reverse < 2; reverse++) {
        axn_matrix *out = NULL;
        OK(axn_tile(table, INT32S(0, 2, 1, 1), 4, FLOATS(1, 10, 100, -1), 4, INT32S(0, 3, 4), 3, 3,
                    reverse, &out, &error));
        CU_ASSERT(result_is(&out, 3, 3, wanted[reverse], WORKED));
    }
}

static void no_entries_write_zeros(void) {
    g_autoptr(axn_matrix) table = upload(values, 3, 2);
    axn_matrix *out = upload(values, 2, 2);
    OK(axn_tile(table, NULL, 0, NULL, 0, INT32S(0, 0), 2, 2, false, &out, &error));
    CU_ASSERT(result_is(&out, 2, 2, FLOATS(0, 0, 0, 0), EXACT));
    OK(axn_tile(table, NULL, 0, NULL, 0, NULL, 0, 2, false, &out, &error));
    CU_ASSERT(result_is(&out, 0, 2, values, EXACT));
}

static void check_random_lists(int n_segments, int per_row, int width, int length, bool reverse,
                               bool weighted) {
    enum { ROWS = 7, LONGEST = 6, MOST_LISTS = 40 };
    int32_t ends[1 + MOST_LISTS] = {0}, entries[MOST_LISTS * LONGEST], segments[MOST_LISTS];
    int n_lists = n_segments * per_row;
    for (int q = 0; q < n_lists; q++)
        segments[q / per_row] = ends[q + 1] = ends[q] + between(0, LONGEST);
    int n = ends[n_lists];
    for (int e = 0; e < n; e++) entries[e] = between(0, ROWS - 1);
    g_autofree float *weights = draw(normal, n);
    g_autofree float *rows = draw(normal, (1 + ROWS) * width);
    g_autofree float *wanted = draw(normal, n_lists * length);
    g_autoptr(axn_matrix) parent = upload(rows, 1 + ROWS, width);
    g_autoptr(axn_matrix) table = NULL;
    OK(axn_matrix_view(parent, 1, AXN_ALL_ROWS, &table, &error));
    axn_matrix *out = upload(wanted, n_segments, per_row * length);
    for (int at = 0; at < n_lists * length; at++) {
        int q = at / length, p = at % length / width, k = at % length % width;
        int e = reverse ? ends[q + 1] - 1 - p : ends[q] + p;
        wanted[at] = 0;
        if (p < ends[q + 1] - ends[q])
            wanted[at] = (weighted ? weights[e] : 1) * rows[(1 + entries[e]) * width + k];
    }
    OK(axn_merged_tile(table, entries, n, weights, weighted ? n : 0, segments, n_segments, ends + 1,
                       per_row > 1 ? n_lists : 0, length, reverse, &out, &error));
    CU_ASSERT(result_is(&out, n_segments, per_row * length, wanted, EXACT));
}

static void random_lists_agree_with_plain_loops(void) {
    seed(5);
    for (int trial = 0; trial < 200; trial++) {
        int n_segments = between(1, 10), width = between(1, trial % 5 ? 4 : 70);
        check_random_lists(n_segments, 1 + trial / 4 % 4, width, between(0, 7 * width), trial & 1,
                           trial & 2);
    }
}

static axn_status try_lists(const int32_t *entries, int n_values, const int32_t *segments,
                            int n_groups, int64_t length) {
    g_autoptr(axn_matrix) table = upload(tenths, 6, 1);
    g_autoptr(axn_matrix) out = NULL;
    return axn_merged_tile(table, entries, 2, values, n_values, segments, 2, INT32S(0, 2, 1, 2),
                           n_groups, length, false, &out, &error);
}

static void bad_lists_are_refused(void) {
    const int32_t fine[] = {1, 2};
    OK(try_lists(fine, 2, fine, 0, 3));
    REFUSED(try_lists(fine, 1, fine, 0, 3), "1 values for 2 indices");
    REFUSED(try_lists(fine, 2, fine, 3, 3), "not a multiple");
    REFUSED(try_lists(fine, 2, fine, 4, 3), "groups[2] is 1");
    REFUSED(try_lists(fine, 2, INT32S(-1, 2), 0, 3), "segments[0] is -1");
    REFUSED(try_lists(fine, 2, INT32S(3, 2), 0, 3), "segments[1] is 2");
    REFUSED(try_lists(fine, 2, INT32S(1, 1), 0, 3), "end at 1");
    REFUSED(try_lists(fine, 2, INT32S(1, 3), 0, 3), "end at 3");
    REFUSED(try_lists(INT32S(0, 6), 2, fine, 0, 3), "indices[1] is 6");
    REFUSED(try_lists(INT32S(-1, 0), 2, fine, 0, 3), "indices[0] is -1");
    REFUSED(try_lists(NULL, 2, fine, 0, 3), "NULL");
    REFUSED(try_lists(fine, 2, fine, 0, -1), "negative");
    REFUSED(try_lists(fine, 2, fine, 0, INT64_MAX), "past the limit");
}

int main(void) {
    CU_TestInfo tests[] =
        WITH_CONTEXT(TEST(worked_examples), TEST(merged_examples), TEST(a_list_is_cut_in_mid_row),
                     TEST(no_entries_write_zeros), TEST(random_lists_agree_with_plain_loops),
                     TEST(bad_lists_are_refused));
    return run_operator_suite("tile", tests);
}
