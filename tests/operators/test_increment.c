/* Ragged arrays and elementwise_inc. */
#include "operators/items.h"

enum { N_ITEMS = 4 };

typedef struct shapes {
    int64_t rows[N_ITEMS], columns[N_ITEMS];
} shapes;

typedef struct operand {
    axn_ragged *ragged;
    float *values; /* the items, back to back */
    axn_item items[N_ITEMS];
} operand;

static void clear_operand(operand *it) {
    axn_ragged_free(it->ragged);
    g_free(it->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(operand, clear_operand)

static operand make_operand(shapes of, float (*distribution)(void)) {
    operand made;
    int64_t length = 0;
    for (int k = 0; k < N_ITEMS; length += of.rows[k] * of.columns[k], k++)
        made.items[k] = (axn_item){length, of.rows[k], of.columns[k], of.columns[k], 1};
    made.values = draw(distribution, length);
    const void *data[N_ITEMS];
    for (int k = 0; k < N_ITEMS; k++) data[k] = made.values + made.items[k].start;
    OK(axn_ragged_create(context, AXN_ELEMENT_FLOAT32, N_ITEMS, of.rows, of.columns, data,
                         &made.ragged, &error));
    return made;
}

static const shapes broadcasting[] = {{{3, 1, 457, 100}, {3, 1, 342, 1}},
                                      {{3, 32, 457, 1}, {3, 64, 342, 100}},
                                      {{3, 32, 457, 100}, {3, 64, 342, 100}}};
static const shapes outer_products[] = {{{9, 42, 10, 124}, {1, 1, 1, 1}},
                                        {{3, 9, 15, 432}, {1, 1, 1, 1}},
                                        {{9, 42, 10, 124}, {3, 9, 15, 432}}};

static void check_launch(const shapes of[3], float (*initial)(void), const float *alpha,
                         const float *decay, const int32_t *clip, unsigned flags, tolerance limit) {
    g_auto(operand) a = make_operand(of[0], normal);
    g_auto(operand) x = make_operand(of[1], normal);
    g_auto(operand) y = make_operand(of[2], initial);
    OK(axn_elementwise_inc(a.ragged, x.ragged, y.ragged, alpha, decay, clip, flags, &error));
    for (int k = 0; k < N_ITEMS; k++) {
        axn_increment_item item = {a.items[k],           x.items[k],           y.items[k],
                                   alpha ? alpha[k] : 1, decay ? decay[k] : 1, clip ? clip[k] : 0};
        plain_increment(&item, flags, a.values, x.values, y.values);
        CU_ASSERT(
            item_is(y.ragged, k, y.values + item.y.start, item.y.rows * item.y.columns, limit));
    }
}

static float zero(void) { return 0; }
static float not_a_number(void) { return NAN; }

static void acceptance_with_defaults(void) {
    check_launch(broadcasting, zero, NULL, NULL, NULL, 0, CLOSE(1e-5, 1e-8));
}

static void acceptance_of_inc_and_alpha(void) {
    g_autofree float *alpha = draw(normal, N_ITEMS);
    for (int variant = 0; variant < 4; variant++)
        check_launch(broadcasting, normal, variant & 1 ? alpha : NULL, NULL, NULL,
                     variant & 2 ? AXN_INC_OVERWRITE : 0, CLOSE(1e-5, 2e-7));
}

static void acceptance_of_outer(void) {
    g_autofree float *alpha = draw(normal, N_ITEMS);
    check_launch(outer_products, normal, alpha, NULL, NULL, AXN_INC_OUTER, CLOSE(1e-5, 2e-7));
}

static void decay_and_clip_belong_to_the_item_not_the_block(void) {
    check_launch(outer_products, normal, FLOATS(1, -2, 0.5f, 3), FLOATS(0.9f, 0.5f, 0, 0.25f),
                 INT32S(0, 1, 2, 1), AXN_INC_OUTER, EXACT);
}

static void overwriting_does_not_read_y(void) {
    check_launch(outer_products, not_a_number, NULL, NULL, NULL, AXN_INC_OUTER | AXN_INC_OVERWRITE,
                 EXACT);
}

static axn_status launch_views(axn_ragged *all, int count, const axn_increment_item *items,
                               unsigned flags) {
    int64_t numbers[3][8];
    float alpha[8], decay[8];
    int32_t clip[8];
    for (int k = 0; k < count; k++) {
        numbers[0][k] = add_view(all, items[k].a);
        numbers[1][k] = add_view(all, items[k].x);
        numbers[2][k] = add_view(all, items[k].y);
        alpha[k] = (float)items[k].alpha;
        decay[k] = (float)items[k].decay;
        clip[k] = items[k].clip;
    }
    axn_ragged *parts[3];
    for (int i = 0; i < 3; i++) OK(axn_ragged_select(all, numbers[i], count, &parts[i], &error));
    axn_status status =
        axn_elementwise_inc(parts[0], parts[1], parts[2], alpha, decay, clip, flags, &error);
    for (int i = 0; i < 3; i++) axn_ragged_free(parts[i]);
    return status;
}

static void the_order_is_decay_add_clip(void) {
    /* a, x, then y twice */
    const float values[] = {2, 1, -3, 0, NAN, 4, 4, -4, 1, 4, 4, -4, 1};
    g_autoptr(axn_ragged) all = flat_ragged(values, 13);
    axn_increment_item items[] = {{column_at(0, 1), column_at(1, 4), column_at(5, 4), 1, 0.5, 1},
                                  {column_at(0, 1), column_at(1, 4), column_at(9, 4), 1, 0.5, 2}};
    OK(launch_views(all, 2, items, 0));
    CU_ASSERT(item_is(all, 0, FLOATS(2, 1, -3, 0, NAN, 4, 0, 0, NAN, 0, -4, -2, NAN), 13, EXACT));
}

static axn_item random_operand(axn_item y, bool outer, int outer_extent, int length) {
    if (!outer && between(0, 5) == 0) return y;
    int rows = between(0, 2) == 0 ? 1 : outer ? outer_extent : y.rows;
    int columns = outer || between(0, 2) == 0 ? 1 : y.columns;
    return random_view(rows, columns, between(0, 3) ? length / 2 : 0, length);
}

static bool reads_own_y(axn_item input, bool across, axn_item y) {
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < y.columns; j++)
            if (address(input, across ? j : i, j) != address(y, i, j)) return false;
    return true;
}

static bool reads_written(axn_item input, bool across, axn_item y, const bool *written) {
    if (reads_own_y(input, across, y)) return false;
    for (int64_t i = 0; i < input.rows; i++)
        for (int64_t j = 0; j < input.columns; j++)
            if (written[address(input, i, j)]) return true;
    return false;
}

static bool launch_is_legal(int count, const axn_increment_item *items, bool outer, int length) {
    g_autofree bool *written = g_new0(bool, length);
    for (int k = 0; k < count; k++) {
        for (int64_t e = 0; e < items[k].y.rows * items[k].y.columns; e++) {
            int64_t at = address(items[k].y, e / items[k].y.columns, e % items[k].y.columns);
            if (written[at]) return false;
            written[at] = true;
        }
    }
    for (int k = 0; k < count; k++)
        if (reads_written(items[k].a, false, items[k].y, written) ||
            reads_written(items[k].x, outer, items[k].y, written))
            return false;
    return true;
}

static void random_views_agree_with_plain_loops_or_are_refused(void) {
    int n_legal = 0, n_trials = 600;
    seed(2);
    for (int trial = 0; trial < n_trials; trial++) {
        int side = trial % 10 == 0 ? 40 : 6, length = 12 * side * side, count = between(0, 4);
        unsigned flags = between(0, 3);
        bool outer = flags & AXN_INC_OUTER;
        axn_increment_item items[4];
        for (int k = 0; k < count; k++) {
            axn_item y = random_view(between(0, side), between(1, side), 0, length / 2);
            items[k] = (axn_increment_item){.y = y};
            items[k].a = random_operand(y, outer, y.rows, length);
            items[k].x = random_operand(y, outer, y.columns, length);
            items[k].alpha = normal();
            items[k].decay = uniform();
            items[k].clip = between(0, 2);
        }
        g_autofree float *values = draw(normal, length);
        g_autoptr(axn_ragged) all = flat_ragged(values, length);
        if (launch_is_legal(count, items, outer, length)) {
            n_legal++;
            OK(launch_views(all, count, items, flags));
            for (int k = 0; k < count; k++)
                plain_increment(&items[k], flags, values, values, values);
        } else {
            REFUSED(launch_views(all, count, items, flags), "overlaps");
        }
        CU_ASSERT(item_is(all, 0, values, length, EXACT));
    }
    CU_ASSERT(n_legal > n_trials / 3 && n_legal < n_trials * 5 / 6);
}

static void a_thousand_small_items_keep_their_factors(void) {
    enum { COUNT = 1000 };
    int64_t rows[COUNT], length = 0;
    for (int k = 0; k < COUNT; k++) length += rows[k] = between(0, 4);
    g_autofree float *alpha = draw(normal, COUNT);
    g_autofree float *values = draw(normal, length);
    const void *data[COUNT];
    for (int k = 0, at = 0; k < COUNT; at += rows[k++]) data[k] = values + at;
    g_autoptr(axn_ragged) all = NULL;
    OK(axn_ragged_create(context, AXN_ELEMENT_FLOAT32, COUNT, rows, NULL, data, &all, &error));
    OK(axn_elementwise_inc(all, all, all, alpha, NULL, NULL, 0, &error));
    for (int k = 0, at = 0; k < COUNT; at += rows[k++]) {
        axn_item own = column_at(at, rows[k]);
        plain_increment(&(axn_increment_item){own, own, own, alpha[k], 1, 0}, 0, values, values,
                        values);
    }
    CU_ASSERT(item_is(all, add_view(all, column_at(0, length)), values, length, EXACT));
}

static void views_and_selections_share_the_buffer(void) {
    g_autoptr(axn_ragged) all = NULL;
    const int32_t first[] = {1, 2, 3, 4, 5, 6};
    OK(axn_ragged_create(context, AXN_ELEMENT_INT32, 3, INT64S(2, 0, 1), INT64S(3, 5, 2),
                         (const void *[]){first, NULL, NULL}, &all, &error));
    int64_t last_column_upward = add_view(all, (axn_item){5, 2, 1, -3, 1});
    g_autoptr(axn_ragged) chosen = NULL;
    OK(axn_ragged_select(all, INT64S(2, 0, 0), 3, &chosen, &error));
    OK(axn_ragged_write(all, last_column_upward, INT32S(60, 30), 2, &error));
    g_clear_pointer(&all, axn_ragged_free);
    int32_t got[6];
    OK(axn_ragged_read(chosen, 2, got, 6, &error));
    CU_ASSERT(memcmp(got, INT32S(1, 2, 30, 4, 5, 60), sizeof got) == 0);
    OK(axn_ragged_read(chosen, add_view(chosen, (axn_item){1, 2, 2, 1, 3}), got, 4, &error));
    CU_ASSERT(memcmp(got, INT32S(2, 5, 30, 60), 4 * sizeof *got) == 0);
    OK(axn_ragged_read(chosen, 0, got, 2, &error));
    CU_ASSERT(got[0] == 0 && got[1] == 0 && axn_ragged_count(chosen) == 4);
    REFUSED(axn_elementwise_inc(chosen, chosen, chosen, NULL, NULL, NULL, 0, &error), "float32");
}

static void bad_views_are_refused(void) {
    g_autoptr(axn_ragged) all = flat_ragged(NULL, 12);
    const axn_item outside[] = {{-1, 1, 1, 1, 1},        {12, 1, 1, 1, 1},
                                {1, 3, 4, 4, 1},         {2, 4, 1, -1, 1},
                                {0, 3, 1, INT64_MAX, 1}, {0, 1, 2, 1, INT64_MIN},
                                {INT64_MAX, 2, 2, 1, 1}, {0, 5, 1, INT64_MAX / 2 + 1, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(outside); i++)
        REFUSED(axn_ragged_add_view(all, outside[i], NULL, &error), "outside the buffer of 12");
    REFUSED(axn_ragged_add_view(all, (axn_item){0, 2, 2, 0, 1}, NULL, &error), "stride is 0");
    REFUSED(axn_ragged_add_view(all, (axn_item){0, 2, 0, 1, 1}, NULL, &error), "needs a column");
    REFUSED(axn_ragged_add_view(all, (axn_item){0, -2, 1, 1, 1}, NULL, &error), "negative");
    CU_ASSERT_EQUAL(axn_ragged_count(all), 1);
    float host[12] = {0};
    REFUSED(axn_ragged_read(all, 0, host, 11, &error), "11 elements");
    REFUSED(axn_ragged_read(all, 1, host, 12, &error), "no item 1");
    REFUSED(axn_ragged_write(all, add_view(all, (axn_item){0, 2, 2, 1, 1}), host, 4, &error),
            "overlaps itself");
    axn_ragged *none;
    REFUSED(axn_ragged_select(all, INT64S(-1), 1, &none, &error), "no item -1");
    REFUSED(axn_ragged_create(context, AXN_ELEMENT_FLOAT32, 1, INT64S(INT64_MAX), INT64S(2), NULL,
                              &none, &error),
            "past the limit");
    CU_ASSERT_PTR_NULL(none);
}

static void bad_launches_are_refused(void) {
    g_autoptr(axn_ragged) all = flat_ragged(NULL, 30);
    axn_item two = column_at(0, 2), three = column_at(2, 3), wide = {10, 2, 3, 3, 1};
    REFUSED(launch_views(all, 1, &(axn_increment_item){two, three, wide, 1, 1, 0}, 0), "broadcast");
    REFUSED(launch_views(all, 1, &(axn_increment_item){two, two, column_at(9, 1), 1, 1, 0}, 0),
            "broadcast");
    REFUSED(launch_views(all, 1, &(axn_increment_item){three, two, wide, 1, 1, 0}, AXN_INC_OUTER),
            "outer product");
    REFUSED(launch_views(all, 1, &(axn_increment_item){two, two, wide, 1, 1, 3}, 0), "clip is 3");
    REFUSED(launch_views(all, 1, &(axn_increment_item){two, two, wide, 1, 1, 0}, 4), "flags");
    g_autoptr(axn_ragged) one = flat_ragged(NULL, 30);
    REFUSED(axn_elementwise_inc(one, one, all, NULL, NULL, NULL, 0, &error), "must agree");
    REFUSED(axn_elementwise_inc(NULL, one, one, NULL, NULL, NULL, 0, &error), "a is NULL");
}

int main(void) {
    CU_TestInfo tests[] = WITH_CONTEXT(
        TEST(acceptance_with_defaults), TEST(acceptance_of_inc_and_alpha),
        TEST(acceptance_of_outer), TEST(decay_and_clip_belong_to_the_item_not_the_block),
        TEST(overwriting_does_not_read_y), TEST(the_order_is_decay_add_clip),
        TEST(random_views_agree_with_plain_loops_or_are_refused),
        TEST(a_thousand_small_items_keep_their_factors),
        TEST(views_and_selections_share_the_buffer), TEST(bad_views_are_refused),
        TEST(bad_launches_are_refused));
    return run_operator_suite("elementwise_inc", tests);
}
