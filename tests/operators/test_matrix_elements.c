/* Dense matrices: transfers, views, moves and elementwise functions. */
#include "operators/common.h"

enum { SIDE = 100, SIZE = SIDE * SIDE };

static void transfers_keep_shape_and_values(void) {
    const int shapes[][2] = {{5, 7}, {17, 83}, {100, 1}, {1, 100}, {0, 3}, {3, 0}};
    for (size_t s = 0; s < G_N_ELEMENTS(shapes); s++) {
        int rows = shapes[s][0], columns = shapes[s][1];
        g_autofree float *values = draw(uniform, rows * columns);
        g_autofree float *turned = g_new0(float, rows *columns + 1);
        for (int e = 0; e < rows * columns; e++) turned[e] = values[e % rows * columns + e / rows];
        g_autoptr(axn_matrix) x = upload(values, rows, columns);
        CU_ASSERT(matrix_is(x, rows, columns, values, EXACT));
        axn_matrix *out;
        OK(axn_matrix_upload(context, values, columns, rows, 1, columns, &out, &error));
        CU_ASSERT(result_is(&out, columns, rows, turned, EXACT));
        OK(axn_matrix_transpose(x, &out, &error));
        CU_ASSERT(result_is(&out, columns, rows, turned, EXACT));
    }
    axn_matrix *out;
    OK(axn_matrix_upload(context, FLOATS(1, 2, 3) + 2, 2, 3, 0, -1, &out, &error));
    CU_ASSERT(result_is(&out, 2, 3, FLOATS(3, 2, 1, 3, 2, 1), EXACT));
}

static float one(void) { return 1; }

static void ones_and_empty_have_their_shape(void) {
    g_autofree float *ones = draw(one, 35);
    axn_matrix *out;
    OK(axn_matrix_ones(context, 5, 7, &out, &error));
    CU_ASSERT(result_is(&out, 5, 7, ones, EXACT));
    OK(axn_matrix_empty(context, 2, 2, &out, &error));
    OK(axn_matrix_write(out, FLOATS(1, 2, 3, 4), 4, &error));
    CU_ASSERT(result_is(&out, 2, 2, FLOATS(1, 2, 3, 4), EXACT));
}

static float plain_unary(axn_unary function, float x) {
    switch (function) {
    case AXN_UNARY_COPY: return x;
    case AXN_UNARY_ABS: return x < 0 ? -x : x;
    case AXN_UNARY_LOGISTIC: return (float)(0.5 + 0.5 * tanh(0.5 * x));
    case AXN_UNARY_LOGISTIC_GRAD: return x * (1 - x);
    case AXN_UNARY_RECTIFIED_LINEAR: return fmaxf(x, 0);
    case AXN_UNARY_RECTIFIED_LINEAR_GRAD: return x > 0 ? 1 : 0;
    case AXN_UNARY_LOG: return logf(x);
    default: return sqrtf(x);
    }
}

static float plain_binary(axn_binary function, float x, float y) {
    const float results[] = {
        x + y, x - y, x * y, x / y, (x - y) * (x - y), x == y, x != y, x<y, x <= y, x> y, x >= y};
    return results[function];
}

/* Normal values, after all pairs of special ones. */
static float *operand(int stride) {
    const float special[] = {0, -0.0f, 1, -100, 100, INFINITY, -INFINITY, NAN};
    float *values = draw(normal, SIZE);
    for (int i = 0; i < 64; i++) values[i] = special[i / stride % 8];
    return values;
}

static void unary_functions_work_into_new_and_in_place(void) {
    for (axn_unary function = AXN_UNARY_COPY; function <= AXN_UNARY_SQRT; function++) {
        g_autofree float *values = operand(1);
        for (int i = 64; function >= AXN_UNARY_LOG && i < SIZE; i++) values[i] = fabsf(values[i]);
        axn_matrix *x = upload(values, SIDE, SIDE), *out = NULL;
        for (int i = 0; i < SIZE; i++) values[i] = plain_unary(function, values[i]);
        bool rounded = function == AXN_UNARY_LOGISTIC || function == AXN_UNARY_LOG;
        OK(axn_matrix_unary(function, x, &out, &error));
        OK(axn_matrix_unary(function, x, &x, &error));
        CU_ASSERT(result_is(&x, SIDE, SIDE, values, rounded ? DECIMALS(5) : EXACT));
        CU_ASSERT(result_is(&out, SIDE, SIDE, values, rounded ? DECIMALS(5) : EXACT));
    }
}

static void powers_are_those_of_c(void) {
    const float exponents[] = {2, 3, 0.5f, -1, 0};
    g_autofree float *values = operand(1);
    g_autofree float *wanted = g_new0(float, SIZE);
    g_autoptr(axn_matrix) x = upload(values, SIDE, SIDE);
    for (size_t e = 0; e < G_N_ELEMENTS(exponents); e++) {
        for (int i = 0; i < SIZE; i++) wanted[i] = powf(values[i], exponents[e]);
        axn_matrix *out = NULL;
        OK(axn_matrix_pow(x, exponents[e], &out, &error));
        CU_ASSERT(result_is(&out, SIDE, SIDE, wanted, e == 0 ? DECIMALS(3) : CLOSE(2e-6, 0)));
    }
}

static void binary_functions_are_correctly_rounded(void) {
    g_autofree float *xs = operand(1);
    g_autofree float *ys = operand(8);
    g_autofree float *wanted = g_new0(float, SIZE);
    g_autoptr(axn_matrix) x = upload(xs, SIDE, SIDE);
    for (axn_binary function = AXN_BINARY_ADD; function <= AXN_BINARY_GREATER_EQUAL; function++) {
        for (int i = 0; i < SIZE; i++) wanted[i] = plain_binary(function, xs[i], ys[i]);
        axn_matrix *y = upload(ys, SIDE, SIDE), *out = NULL;
        OK(axn_matrix_binary(function, x, y, &out, &error));
        CU_ASSERT(result_is(&out, SIDE, SIDE, wanted, EXACT));
        OK(axn_matrix_binary(function, x, y, &y, &error));
        CU_ASSERT(result_is(&y, SIDE, SIDE, wanted, EXACT));
    }
}

static void slices_copy_their_part(void) {
    g_autofree float *values = draw(normal, SIZE);
    g_autofree float *wanted = g_new0(float, SIZE);
    g_autoptr(axn_matrix) x = upload(values, SIDE, SIDE);
    const int parts[][4] = {{17, 83, 7, 23}, {0, 100, 0, 100}, {3, 90, 99, 100},
                            {99, 100, 4, 9}, {5, 6, 5, 6},     {100, 100, 100, 100}};
    for (size_t p = 0; p < G_N_ELEMENTS(parts); p++) {
        const int *part = parts[p];
        int rows = part[1] - part[0], columns = part[3] - part[2];
        for (int e = 0; e < rows * columns; e++)
            wanted[e] = values[(part[0] + e / columns) * SIDE + part[2] + e % columns];
        axn_matrix *out = NULL;
        OK(axn_matrix_slice(x, part[0], part[1], part[2], part[3], &out, &error));
        CU_ASSERT(result_is(&out, rows, columns, wanted, EXACT));
    }
}

static void a_vector_is_added_to_each_row(void) {
    g_autofree float *values = draw(normal, 12);
    g_autoptr(axn_matrix) x = upload(values, 2, 4);
    for (int i = 0; i < 8; i++) values[i] += values[8 + i % 4];
    for (int rows = 1; rows <= 4; rows += 3) {
        g_autoptr(axn_matrix) vector = upload(values + 8, rows, 4 / rows);
        axn_matrix *out = NULL;
        OK(axn_matrix_vector_add(x, vector, &out, &error));
        CU_ASSERT(result_is(&out, 2, 4, values, EXACT));
    }
}

static void labels_become_one_hot_rows(void) {
    float labels[128] = {-1, -0.5f, 2.9f, 9.5f, 10, NAN, 1e30f}, wanted[128][10] = {{0}};
    wanted[1][0] = wanted[2][2] = wanted[3][9] = 1;
    for (int i = 7; i < 128; i++) {
        labels[i] = (float)between(0, 3);
        wanted[i][(int)labels[i]] = 1;
    }
    g_autoptr(axn_matrix) x = upload(labels, 128, 1);
    axn_matrix *out = NULL;
    OK(axn_matrix_one_hot(x, 9, &out, &error));
    CU_ASSERT(result_is(&out, 128, 10, (float *)wanted, EXACT));
}

static void views_share_their_parents_rows(void) {
    g_autofree float *values = draw(uniform, 100);
    g_autoptr(axn_matrix) parent = upload(values, 10, 10);
    axn_matrix *top, *bottom;
    OK(axn_matrix_view(parent, 0, 5, &top, &error));
    OK(axn_matrix_view(parent, 5, AXN_ALL_ROWS, &bottom, &error));
    CU_ASSERT(result_is(&top, 5, 10, values, EXACT));
    CU_ASSERT(matrix_is(bottom, 5, 10, values + 50, EXACT));
    OK(axn_matrix_unary(AXN_UNARY_SQRT, bottom, &bottom, &error));
    for (int i = 50; i < 100; i++) values[i] = sqrtf(values[i]);
    CU_ASSERT(result_is(&parent, 10, 10, values, EXACT));
    CU_ASSERT(result_is(&bottom, 5, 10, values + 50, EXACT));
}

static void a_matrix_prints_by_rows(void) {
    g_autoptr(axn_matrix) x = upload(FLOATS(0.5f, 0.25f, 0.1234567f, -1), 2, 2);
    char text[100] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    OK(axn_matrix_print(x, stream, &error));
    fclose(stream);
    CU_ASSERT_STRING_EQUAL(text, "[0.500000 0.250000]\n[0.123457 -1.000000]\n\n");
}

static void bad_shapes_are_refused(void) {
    g_autoptr(axn_matrix) x = upload(FLOATS(1, 2, 3, 4, 5, 6), 2, 3);
    g_autoptr(axn_matrix) y = upload(FLOATS(1, 2, 3, 4, 5, 6), 3, 2);
    axn_matrix *out = NULL;
    REFUSED(axn_matrix_binary(AXN_BINARY_ADD, x, y, &out, &error), "shapes must be equal");
    REFUSED(axn_matrix_unary(AXN_UNARY_ABS, x, &y, &error), "given for it is 3 x 2");
    REFUSED(axn_matrix_unary((axn_unary)-1, x, &out, &error), "no unary function");
    REFUSED(axn_matrix_binary((axn_binary)11, x, x, &out, &error), "no binary function");
    REFUSED(axn_matrix_vector_add(x, y, &out, &error), "of 3 values");
    REFUSED(axn_matrix_slice(x, 0, 3, 0, 1, &out, &error), "not a part");
    REFUSED(axn_matrix_slice(x, 0, 1, 2, 1, &out, &error), "not a part");
    REFUSED(axn_matrix_view(x, 1, 3, &out, &error), "not among");
    REFUSED(axn_matrix_one_hot(x, 2, &out, &error), "3 columns");
    REFUSED(axn_matrix_empty(context, INT64_MAX, INT64_MAX, &out, &error), "past the limit");
    REFUSED(axn_matrix_upload(context, NULL, 1, 1, 1, 1, &out, &error), "from is NULL");
    REFUSED(axn_matrix_upload(context, FLOATS(1), 3, 1, INT64_MAX, 1, &out, &error), "strides");
    CU_ASSERT_EQUAL(axn_matrix_empty(context, 1 << 20, 1 << 20, &out, NULL), AXN_ERR_MEMORY);
    CU_ASSERT_PTR_NULL(out);
}

static void bad_overlaps_and_contexts_are_refused(void) {
    g_autoptr(axn_matrix) x = upload(FLOATS(1, 2, 3, 4, 5, 6), 3, 2);
    g_autoptr(axn_matrix) top = NULL;
    g_autoptr(axn_matrix) bottom = NULL;
    g_autoptr(axn_matrix) row = NULL;
    OK(axn_matrix_view(x, 0, 2, &top, &error));
    OK(axn_matrix_view(x, 1, 3, &bottom, &error));
    OK(axn_matrix_view(x, 0, 1, &row, &error));
    REFUSED(axn_matrix_unary(AXN_UNARY_COPY, top, &bottom, &error), "overlaps");
    REFUSED(axn_matrix_transpose(top, &top, &error), "overlaps");
    REFUSED(axn_matrix_vector_add(x, row, &x, &error), "overlaps");
    CU_ASSERT(matrix_is(x, 3, 2, FLOATS(1, 2, 3, 4, 5, 6), EXACT));

    axn_context *other;
    REFUSED(axn_context_open("abacus", 0, &other, &error), "no back end \"abacus\"");
    OK(axn_context_open("CPU", 0, &other, &error));
    g_autoptr(axn_matrix) foreign = NULL;
    OK(axn_matrix_ones(other, 1, 2, &foreign, &error));
    axn_context_close(other);
    REFUSED(axn_matrix_unary(AXN_UNARY_COPY, row, &foreign, &error), "different contexts");
    CU_ASSERT(matrix_is(foreign, 1, 2, FLOATS(1, 1), EXACT));
}

int main(void) {
    CU_TestInfo tests[] =
        WITH_CONTEXT(TEST(transfers_keep_shape_and_values), TEST(ones_and_empty_have_their_shape),
                     TEST(unary_functions_work_into_new_and_in_place), TEST(powers_are_those_of_c),
                     TEST(binary_functions_are_correctly_rounded), TEST(slices_copy_their_part),
                     TEST(a_vector_is_added_to_each_row), TEST(labels_become_one_hot_rows),
                     TEST(views_share_their_parents_rows), TEST(a_matrix_prints_by_rows),
                     TEST(bad_shapes_are_refused), TEST(bad_overlaps_and_contexts_are_refused));
    return run_operator_suite("matrix elements", tests);
}
