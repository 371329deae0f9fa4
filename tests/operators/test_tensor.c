/* Named-axis transposes and broadcasts. A name is one letter, so "cab" lists three axes. */
#include "operators/common.h"

enum { MAX_RANK = 17 };

typedef struct name_list {
    int count;
    const char *names[MAX_RANK];
} name_list;

static name_list split(const char *letters) {
    name_list list = {0};
    for (; *letters; letters++) list.names[list.count++] = g_intern_string((char[]){*letters, 0});
    return list;
}

static int64_t product(const int64_t *extents, int count) {
    return count == 0 ? 1 : extents[0] * product(extents + 1, count - 1);
}

/* Each value is its own position. */
static axn_tensor *counting(const char *letters, const int64_t *extents) {
    name_list axes = split(letters);
    int64_t size = product(extents, axes.count);
    g_autofree float *values = g_new(float, size + 1);
    for (int64_t i = 0; i < size; i++) values[i] = (float)i;
    axn_tensor *tensor;
    OK(axn_tensor_upload(context, axes.count, axes.names, extents, values, size, &tensor, &error));
    return tensor;
}

/* y has the given space, and at its named coordinates, modulo x's extents, the value of x. */
static void check_against(const axn_tensor *y, const char *letters, const int64_t *extents,
                          const axn_tensor *x) {
    g_autoptr(axn_tensor) like = counting(letters, extents);
    CU_ASSERT_FATAL(axn_tensor_same_space(y, like));
    int rank = axn_tensor_rank(y);
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++) size *= axn_tensor_extent(y, axis);
    g_autofree float *got = g_new(float, size + 1);
    g_autofree float *wanted = g_new0(float, size + 1);
    OK(axn_tensor_download(y, got, size, &error));
    for (int64_t e = 0; e < size; e++) {
        int64_t coordinate[128], position = 0;
        for (int64_t axis = rank - 1, rest = e; axis >= 0; rest /= axn_tensor_extent(y, axis--))
            coordinate[(int)letters[axis]] = rest % axn_tensor_extent(y, axis);
        for (int axis = 0; axis < axn_tensor_rank(x); axis++) {
            int64_t extent = axn_tensor_extent(x, axis);
            position = position * extent + coordinate[(int)*axn_tensor_name(x, axis)] % extent;
        }
        wanted[e] = (float)position;
    }
    CU_ASSERT(agree(got, wanted, size, EXACT));
}

static axn_status transpose(const axn_tensor *x, const char *letters, axn_tensor **y) {
    name_list axes = split(letters);
    return axn_tensor_transpose(x, axes.count, axes.names, y, &error);
}

static axn_status broadcast(const axn_tensor *x, const char *letters, const int64_t *counts,
                            axn_tensor **y) {
    name_list axes = split(letters);
    return axn_tensor_broadcast(x, axes.count, axes.names, counts, y, &error);
}

/* x's axes are a, b, c and so on. */
static void check_transpose(const axn_tensor *x, const char *letters) {
    int64_t extents[MAX_RANK] = {0};
    for (int axis = 0; letters[axis]; axis++)
        extents[axis] = axn_tensor_extent(x, letters[axis] - 'a');
    g_autoptr(axn_tensor) y = NULL;
    OK(transpose(x, letters, &y));
    check_against(y, letters, extents, x);
}

static void check_broadcast(const axn_tensor *x, const char *named, const int64_t *counts,
                            const char *letters, const int64_t *extents) {
    g_autoptr(axn_tensor) y = NULL;
    OK(broadcast(x, named, counts, &y));
    check_against(y, letters, extents, x);
}

static void acceptance_of_transfers_and_permutations(void) {
    const char *orders[] = {"abc", "acb", "bac", "bca", "cab", "cba"};
    const int64_t shapes[][3] = {{3, 5, 4}, {4, 4, 3}, {3, 4, 4}, {4, 4, 4}};
    for (size_t shape = 0; shape < G_N_ELEMENTS(shapes); shape++) {
        g_autoptr(axn_tensor) x = counting("abc", shapes[shape]);
        for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) check_transpose(x, orders[i]);
        check_against(x, "abc", shapes[shape], x);
    }
}

static void acceptance_of_broadcasts(void) {
    g_autoptr(axn_tensor) x = counting("abc", INT64S(3, 5, 4));
    check_broadcast(x, "f", INT64S(3), "abcf", INT64S(3, 5, 4, 3));
    check_broadcast(x, "b", INT64S(3), "abc", INT64S(3, 15, 4));
    check_broadcast(x, "ba", INT64S(3, 4), "abc", INT64S(12, 15, 4));
    check_broadcast(x, "fg", INT64S(3, 4), "abcfg", INT64S(3, 5, 4, 3, 4));
    check_broadcast(x, "ag", INT64S(3, 4), "abcg", INT64S(9, 5, 4, 4));
    check_broadcast(x, "gf", INT64S(4, 3), "abcgf", INT64S(3, 5, 4, 4, 3));
}

static void shuffle(char *letters) {
    for (int i = (int)strlen(letters) - 1; i > 0; i--) {
        int other = between(0, i);
        char moved = letters[i];
        letters[i] = letters[other];
        letters[other] = moved;
    }
}

static void random_spaces_agree_with_plain_loops(void) {
    seed(3);
    for (int trial = 0; trial < 150; trial++) {
        int rank = between(0, 5), longest = rank <= 2 ? 150 : rank == 3 ? 20 : 5;
        int64_t extents[6] = {0}, counts[6];
        for (int axis = 0; axis < rank; axis++)
            extents[axis] = between(0, 4) ? between(2, longest) : between(0, 9) > 0;
        g_autofree char *letters = g_strndup("abcdef", rank);
        g_autoptr(axn_tensor) x = counting(letters, extents);
        shuffle(letters);
        check_transpose(x, letters);

        g_autofree char *grown = g_strndup("abcdef", rank + 1);
        extents[rank] = 1;
        for (int axis = 0; axis <= rank; axis++) {
            counts[axis] = between(0, 2) ? 1 : between(2, 3);
            extents[axis] *= counts[axis];
        }
        check_broadcast(x, grown, counts, grown, extents);
    }
}

static void sixteen_axes_move(void) {
    g_autoptr(axn_tensor) x =
        counting("abcdefghijklmnop", INT64S(2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2));
    check_transpose(x, "nmlkjihgfedcbaop");
    axn_tensor *y = NULL;
    REFUSED(broadcast(x, "z", INT64S(1), &y), "0 to 16 axes");
}

static void bracketed_axes_are_a_matrix(void) {
    g_autoptr(axn_tensor) x = counting("abc", INT64S(2, 2, 2));
    axn_matrix *matrix;
    REFUSED(axn_tensor_as_matrix(x, 4, &matrix, &error), "has 3");
    OK(axn_tensor_as_matrix(x, 2, &matrix, &error));
    g_clear_pointer(&x, axn_tensor_free);
    CU_ASSERT(result_is(&matrix, 4, 2, FLOATS(0, 1, 2, 3, 4, 5, 6, 7), EXACT));
}

static void a_given_result_is_filled(void) {
    g_autoptr(axn_tensor) x = counting("ab", INT64S(3, 3));
    g_autoptr(axn_tensor) y = counting("ba", INT64S(3, 3));
    const axn_tensor *given = y;
    REFUSED(transpose(x, "ab", &y), "other names or extents");
    REFUSED(transpose(x, "ab", &x), "overlaps");
    OK(transpose(x, "ba", &y));
    CU_ASSERT_PTR_EQUAL(y, given);
    check_against(y, "ba", INT64S(3, 3), x);
}

static void spaces_differ_by_name_order_and_extent(void) {
    g_autoptr(axn_tensor) x = counting("ab", INT64S(2, 2));
    g_autoptr(axn_tensor) swapped = counting("ba", INT64S(2, 2));
    g_autoptr(axn_tensor) reshaped = counting("ab", INT64S(1, 4));
    CU_ASSERT_FALSE(axn_tensor_same_space(x, swapped) || axn_tensor_same_space(x, reshaped));
    CU_ASSERT(axn_tensor_name(x, 2) == NULL && axn_tensor_extent(x, -1) == -1);
}

static void bad_spaces_are_refused(void) {
    g_autoptr(axn_tensor) x = counting("abc", INT64S(3, 5, 4));
    axn_tensor *y = NULL;
    REFUSED(transpose(x, "ab", &y), "all 3 axes");
    REFUSED(transpose(x, "aba", &y), "\"a\" is named twice");
    REFUSED(transpose(x, "abz", &y), "no axis \"z\"");
    REFUSED(broadcast(x, "a", INT64S(0), &y), "1 or more");
    REFUSED(broadcast(x, "a", INT64S(INT64_MAX), &y), "past the limit");
    REFUSED(broadcast(x, "fg", INT64S(1 << 30, 1 << 30), &y), "past the limit");
    name_list axes = split("ab");
    float values[6] = {0};
    REFUSED(axn_tensor_upload(context, 2, axes.names, INT64S(2, 4), values, 6, &y, &error),
            "needs 8");
    REFUSED(axn_tensor_upload(context, 2, axes.names, INT64S(-2, -3), values, 6, &y, &error),
            "negative");
    REFUSED(axn_tensor_download(x, values, 6, &error), "needs 60");
    CU_ASSERT_PTR_NULL(y);
}

int main(void) {
    CU_TestInfo tests[] =
        WITH_CONTEXT(TEST(acceptance_of_transfers_and_permutations), TEST(acceptance_of_broadcasts),
                     TEST(random_spaces_agree_with_plain_loops), TEST(sixteen_axes_move),
                     TEST(bracketed_axes_are_a_matrix), TEST(a_given_result_is_filled),
                     TEST(spaces_differ_by_name_order_and_extent), TEST(bad_spaces_are_refused));
    return run_operator_suite("named axes", tests);
}
