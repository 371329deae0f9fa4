/* Plans, through the public functions. test_order.c covers the order itself. */
#include "operators/items.h"

/* Each value is a signal of its own. */
static axn_ragged *scalars(const float *values, int count) {
    g_autoptr(axn_ragged) flat = flat_ragged(values, count);
    g_autofree int64_t *numbers = g_new(int64_t, count + 1);
    for (int i = 0; i < count; i++) numbers[i] = add_view(flat, column_at(i, 1));
    numbers[count] = 0;
    axn_ragged *signals;
    OK(axn_ragged_select(flat, numbers, count + 1, &signals, &error));
    return signals;
}

static axn_signal_plan *new_plan(axn_ragged *signals) {
    axn_signal_plan *plan;
    OK(axn_signal_plan_create(signals, &plan, &error));
    return plan;
}

static axn_status add(axn_signal_plan *plan, axn_signal_role role, int64_t a, int64_t x,
                      int64_t y) {
    return axn_signal_plan_add(plan, role, a, x, y, 1, 1, AXN_CLIP_NONE, 0, &error);
}

static int64_t count_launches(axn_signal_plan *plan) {
    int64_t count;
    OK(axn_signal_plan_build(plan, &count, &error));
    return count;
}

static void a_step_sets_increments_reads_and_then_updates(void) {
    enum { ONE, TWO, STATE, SUM, SEEN, ALL };
    g_autoptr(axn_ragged) signals = scalars(FLOATS(1, 2, 3, NAN, NAN), ALL);
    g_autoptr(axn_signal_plan) plan = new_plan(signals);
    OK(axn_signal_plan_add(plan, AXN_ROLE_UPDATE, ONE, SUM, STATE, 1, 1, 0, AXN_INC_OVERWRITE,
                           &error));
    OK(add(plan, AXN_ROLE_SET, ONE, STATE, SEEN));
    OK(add(plan, AXN_ROLE_INC, ONE, ONE, SUM));
    OK(add(plan, AXN_ROLE_SET, TWO, STATE, SUM));
    CU_ASSERT_EQUAL(count_launches(plan), 3);
    OK(axn_signal_plan_run(plan, 1, &error));
    CU_ASSERT(item_is(signals, ALL, FLOATS(1, 2, 7, 7, 3), ALL, EXACT));
    OK(axn_signal_plan_run(plan, 2, &error));
    CU_ASSERT(item_is(signals, ALL, FLOATS(1, 2, 31, 31, 15), ALL, EXACT));
}

static void like_operators_share_a_launch_and_keep_their_parameters(void) {
    enum { COUNT = 300, SIZE = 7 };
    g_autofree float *values = draw(normal, (COUNT + 1) * SIZE);
    g_autoptr(axn_ragged) signals = flat_ragged(values, (COUNT + 1) * SIZE);
    g_autoptr(axn_signal_plan) plan = new_plan(signals);
    axn_item input = column_at(0, SIZE);
    int64_t x = add_view(signals, input);
    for (int k = COUNT; k > 0; k--) {
        axn_item own = column_at(k * SIZE, SIZE);
        axn_increment_item item = {own, input, own, normal(), 0.5, k % 3};
        int64_t y = add_view(signals, own);
        OK(axn_signal_plan_add(plan, AXN_ROLE_UPDATE, y, x, y, item.alpha, item.decay, item.clip, 0,
                               &error));
        for (int step = 0; step < 2; step++) plain_increment(&item, 0, values, values, values);
    }
    CU_ASSERT_EQUAL(count_launches(plan), 1);
    OK(axn_signal_plan_run(plan, 2, &error));
    CU_ASSERT(item_is(signals, 0, values, (COUNT + 1) * SIZE, EXACT));
}

static void increments_of_one_signal_take_turns(void) {
    g_autoptr(axn_ragged) signals = scalars(FLOATS(2, 0, 0), 3);
    g_autoptr(axn_signal_plan) plan = new_plan(signals);
    CU_ASSERT_EQUAL(count_launches(plan), 0);
    for (int i = 0; i < 5; i++) OK(add(plan, AXN_ROLE_INC, 0, 0, i < 3 ? 1 : 2));
    OK(add(plan, AXN_ROLE_INC, 0, 0, add_view(signals, column_at(1, 0))));
    CU_ASSERT_EQUAL(count_launches(plan), 3);
    OK(axn_signal_plan_run(plan, 1, &error));
    CU_ASSERT(item_is(signals, 3, FLOATS(2, 12, 8), 3, EXACT));
}

static void interleaved_views_have_a_setter_each(void) {
    g_autoptr(axn_ragged) signals = flat_ragged(FLOATS(2, 3, 0, 0, 0, 0), 6);
    int64_t two = add_view(signals, column_at(0, 1)), three = add_view(signals, column_at(1, 1));
    int64_t even = add_view(signals, (axn_item){2, 2, 1, 2, 1});
    int64_t odd = add_view(signals, (axn_item){3, 2, 1, 2, 1});
    g_autoptr(axn_signal_plan) plan = new_plan(signals);
    OK(add(plan, AXN_ROLE_SET, two, two, even));
    OK(add(plan, AXN_ROLE_SET, two, three, odd));
    REFUSED(add(plan, AXN_ROLE_SET, two, two, add_view(signals, column_at(5, 1))), "already sets");
    g_clear_pointer(&plan, axn_signal_plan_free);
    plan = new_plan(signals);
    OK(add(plan, AXN_ROLE_SET, two, two, even));
    OK(add(plan, AXN_ROLE_INC, three, even, odd));
    OK(axn_signal_plan_run(plan, 1, &error));
    CU_ASSERT(item_is(signals, 0, FLOATS(2, 3, 4, 12, 4, 12), 6, EXACT));
}

static void bad_plans_are_refused(void) {
    g_autoptr(axn_ragged) signals = scalars(FLOATS(1, 2, 3), 3);
    g_autoptr(axn_signal_plan) plan = new_plan(signals);
    OK(add(plan, AXN_ROLE_UPDATE, 1, 1, 0));
    REFUSED(add(plan, AXN_ROLE_UPDATE, 2, 2, 0), "already updates");
    REFUSED(add(plan, AXN_ROLE_INC, 0, 0, 3), "overlaps y");
    REFUSED(add(plan, AXN_ROLE_INC, 3, 0, 1), "broadcast");
    REFUSED(add(plan, AXN_ROLE_INC, 0, 0, 4), "no item 4");
    REFUSED(add(plan, (axn_signal_role)3, 0, 0, 1), "no role 3");
    REFUSED(axn_signal_plan_add(plan, AXN_ROLE_INC, 0, 0, 1, 1, 1, 0, AXN_INC_OVERWRITE, &error),
            "make it a set");
    REFUSED(axn_signal_plan_run(plan, -1, &error), "steps is -1");
    OK(add(plan, AXN_ROLE_INC, 0, 2, 1));
    CU_ASSERT_EQUAL(count_launches(plan), 2);
    OK(add(plan, AXN_ROLE_INC, 0, 1, 2));
    REFUSED(axn_signal_plan_run(plan, 1, &error), "cycle");
    CU_ASSERT(item_is(signals, 3, FLOATS(1, 2, 3), 3, EXACT));
}

int main(void) {
    CU_TestInfo tests[] =
        WITH_CONTEXT(TEST(a_step_sets_increments_reads_and_then_updates),
                     TEST(like_operators_share_a_launch_and_keep_their_parameters),
                     TEST(increments_of_one_signal_take_turns),
                     TEST(interleaved_views_have_a_setter_each), TEST(bad_plans_are_refused));
    return run_operator_suite("plans", tests);
}
