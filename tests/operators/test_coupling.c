/* The stand-alone delayed coupling. */
#include "operators/common.h"

enum { MAX_NODES = 8, MAX_COUPLED = 3, SIMULATIONS = 32 };

typedef struct network {
    int n_nodes, n_variables, n_coupled, horizon, n_columns;
    int32_t coupled[MAX_COUPLED], delays[MAX_NODES * MAX_NODES];
    float weights[MAX_NODES * MAX_NODES];
    float ai, aj, intercept, slope, offset;
} network;

static axn_status create(const network *net, axn_delayed_coupling **out) {
    return axn_delayed_coupling_create(context, net->n_nodes, net->weights, net->delays,
                                       net->horizon, net->n_variables, net->coupled, net->n_coupled,
                                       out, &error);
}

static void draw_links(network *net, int longest_delay, float (*distribution)(void)) {
    for (int c = 0; c < net->n_coupled; c++) net->coupled[c] = between(0, net->n_variables - 1);
    for (int link = 0; link < net->n_nodes * net->n_nodes; link++) {
        net->weights[link] = between(0, 3) ? distribution() : 0;
        net->delays[link] = between(0, longest_delay);
    }
}

static int64_t ring_rows(const network *net) {
    return net->n_nodes * net->horizon * net->n_coupled;
}

/* states is [step, node, variable, column]; before step 0, the initial ring holds the past. */
static float sent(const network *net, const float *states, const float *initial, int step, int node,
                  int c, int column) {
    int row = step < 0 ? (node * net->horizon + net->horizon + step) * net->n_coupled + c
                       : (step * net->n_nodes + node) * net->n_variables + net->coupled[c];
    return (step < 0 ? initial : states)[row * net->n_columns + column];
}

static float *expected_inputs(const network *net, const float *states, const float *initial,
                              int step) {
    float *inputs = g_new0(float, net->n_nodes * net->n_coupled * net->n_columns);
    for (int e = 0; e < net->n_nodes * net->n_coupled * net->n_columns; e++) {
        int column = e % net->n_columns, row = e / net->n_columns;
        int i = row / net->n_coupled, c = row % net->n_coupled;
        double sum = 0, xi = sent(net, states, initial, step, i, c, column);
        for (int j = 0, link = i * net->n_nodes; j < net->n_nodes; j++, link++) {
            double xj = sent(net, states, initial, step - net->delays[link], j, c, column);
            sum += net->weights[link] * (net->ai * xi + net->aj * xj + net->intercept);
        }
        inputs[e] = (float)(net->slope * sum + net->offset);
    }
    return inputs;
}

static void check_ring(const network *net, const axn_matrix *ring, const float *states,
                       const float *initial, int n_steps) {
    g_autofree float *wanted = g_new0(float, ring_rows(net) * net->n_columns);
    for (int e = 0; e < ring_rows(net) * net->n_columns; e++) {
        int row = e / net->n_columns, slot = row / net->n_coupled % net->horizon;
        int step = n_steps - 1 - (n_steps - 1 - slot + net->horizon) % net->horizon;
        wanted[e] = sent(net, states, initial, step, row / net->n_coupled / net->horizon,
                         row % net->n_coupled, e % net->n_columns);
    }
    CU_ASSERT(matrix_is(ring, ring_rows(net), net->n_columns, wanted, EXACT));
}

static void replay(const network *net, int n_steps, float (*past)(void), float (*present)(void),
                   tolerance limit) {
    int rows = net->n_nodes * net->n_variables;
    g_autofree float *states = draw(present, n_steps * rows * net->n_columns);
    g_autofree float *initial = draw(past, ring_rows(net) * net->n_columns);
    g_autoptr(axn_matrix) all_states = upload(states, n_steps * rows, net->n_columns);
    g_autoptr(axn_matrix) ring = upload(initial, ring_rows(net), net->n_columns);
    g_autoptr(axn_matrix) inputs = NULL;
    g_autoptr(axn_delayed_coupling) coupling = NULL;
    OK(create(net, &coupling));
    axn_delayed_coupling_set_pre(coupling, net->ai, net->aj, net->intercept);
    axn_delayed_coupling_set_post(coupling, net->slope, net->offset);
    for (int step = 0; step < n_steps; step++) {
        g_autoptr(axn_matrix) state = NULL;
        OK(axn_matrix_view(all_states, step * rows, (step + 1) * rows, &state, &error));
        OK(axn_delayed_coupling_step(coupling, step, state, ring, &inputs, &error));
        g_autofree float *wanted = expected_inputs(net, states, initial, step);
        CU_ASSERT(matrix_is(inputs, net->n_nodes * net->n_coupled, net->n_columns, wanted, limit));
    }
    check_ring(net, ring, states, initial, n_steps);
}

static float zero(void) { return 0; }

static network acceptance_network(int horizon) {
    return (network){.n_nodes = 5,
                     .n_variables = 4,
                     .n_coupled = 2,
                     .horizon = horizon,
                     .n_columns = SIMULATIONS,
                     .aj = 1,
                     .slope = 1};
}

static void acceptance_of_pre_and_post(void) {
    network net = acceptance_network(4);
    draw_links(&net, 3, uniform);
    net.ai = -0.2f, net.aj = 0.3f, net.intercept = 0.25f, net.slope = 0.2f, net.offset = 0.5f;
    replay(&net, 6, uniform, uniform, CLOSE(1e-4, 1e-5));
}

static void acceptance_of_replay(void) {
    for (int horizon = 16; horizon <= 64; horizon *= 2) {
        network net = acceptance_network(horizon);
        draw_links(&net, horizon - 3, normal);
        net.weights[3] = 0.75f; /* from node 3 to node 0, at once */
        net.delays[3] = 0;
        replay(&net, 100, zero, normal, CLOSE(1e-5, 1e-6));
    }
}

static void random_networks_agree_with_plain_loops(void) {
    seed(4);
    for (int trial = 0; trial < 30; trial++) {
        network net = {.n_columns = trial == 0 ? 300 : between(1, 20)};
        net.n_nodes = between(1, MAX_NODES);
        net.n_variables = between(1, 4);
        net.n_coupled = between(1, MAX_COUPLED);
        net.horizon = 1 << between(1, 3);
        net.ai = uniform(), net.aj = uniform(), net.intercept = uniform();
        net.slope = uniform(), net.offset = normal();
        draw_links(&net, net.horizon - 1, normal);
        replay(&net, between(1, 20), normal, normal, CLOSE(1e-5, 5e-6));
    }
}

static void a_link_without_weight_hides_a_nan(void) {
    network net = {.n_nodes = 3,
                   .n_variables = 1,
                   .n_coupled = 1,
                   .horizon = 2,
                   .weights = {0, 2, 0, 0, 0, 0, 0, 0, 0}};
    g_autoptr(axn_delayed_coupling) coupling = NULL;
    OK(create(&net, &coupling));
    g_autoptr(axn_matrix) state = upload(FLOATS(1, 3, NAN), 3, 1);
    g_autoptr(axn_matrix) ring = upload(FLOATS(0, 0, 0, 0, 0, 0), 6, 1);
    axn_matrix *inputs = NULL;
    OK(axn_delayed_coupling_step(coupling, 0, state, ring, &inputs, &error));
    CU_ASSERT(result_is(&inputs, 3, 1, FLOATS(6, 0, 0), EXACT));
    axn_delayed_coupling_set_post(coupling, 1, 0.5f);
    OK(axn_delayed_coupling_step(coupling, INT64_MAX, state, ring, &inputs, &error));
    CU_ASSERT(result_is(&inputs, 3, 1, FLOATS(6.5f, 0.5f, 0.5f), EXACT));
}

static void bad_networks_are_refused(void) {
    axn_delayed_coupling *none;
    const int horizons[] = {13, 1, 0, -2};
    for (size_t i = 0; i < G_N_ELEMENTS(horizons); i++) {
        network net = acceptance_network(horizons[i]);
        REFUSED(create(&net, &none), "power of two");
    }
    network net = acceptance_network(16);
    net.delays[7] = 16;
    REFUSED(create(&net, &none), "delays[1, 2] is 16");
    net.delays[7] = -1;
    REFUSED(create(&net, &none), "delays[1, 2] is -1");
    net.coupled[1] = 4;
    REFUSED(create(&net, &none), "coupled[1] is 4");
}

static void bad_steps_are_refused(void) {
    network net = {.n_nodes = 1, .n_variables = 1, .n_coupled = 1, .horizon = 2};
    g_autoptr(axn_delayed_coupling) coupling = NULL;
    OK(create(&net, &coupling));
    g_autoptr(axn_matrix) state = upload(FLOATS(1), 1, 1);
    g_autoptr(axn_matrix) ring = upload(FLOATS(0, 0), 2, 1);
    g_autoptr(axn_matrix) slot = NULL;
    OK(axn_matrix_view(ring, 1, 2, &slot, &error));
    axn_matrix *none = NULL;
    REFUSED(axn_delayed_coupling_step(coupling, -1, state, ring, &none, &error), "step is -1");
    REFUSED(axn_delayed_coupling_step(coupling, 0, ring, ring, &none, &error), "state is 2 x 1");
    REFUSED(axn_delayed_coupling_step(coupling, 0, state, slot, &none, &error), "ring is 1 x 1");
    REFUSED(axn_delayed_coupling_step(coupling, 0, slot, ring, &none, &error),
            "overlaps the state");
    REFUSED(axn_delayed_coupling_step(coupling, 0, state, ring, &slot, &error),
            "overlaps an operand");
}

int main(void) {
    CU_TestInfo tests[] = WITH_CONTEXT(TEST(acceptance_of_pre_and_post), TEST(acceptance_of_replay),
                                       TEST(random_networks_agree_with_plain_loops),
                                       TEST(a_link_without_weight_hides_a_nan),
                                       TEST(bad_networks_are_refused), TEST(bad_steps_are_refused));
    return run_operator_suite("delayed coupling", tests);
}
