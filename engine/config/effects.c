/* No setting may be accepted and then ignored. */
#include "config/loader.h"
#include "expr/evaluate.h"

static bool is_fixed(const axn_description *d, const axn_parameter *parameter) {
    return parameter->knob >= 0 && !d->knobs[parameter->knob].swept && parameter->n_maps == 0;
}

/* The value of each node that numbers and fixed switches decide; NAN for the others. */
static double *fold_switches(const axn_description *d) {
    double *known = g_new0(double, axn_pool_size(d->pool));
    for (axn_expr expr = 0; expr < axn_pool_size(d->pool); expr++) {
        axn_expr_node node = axn_pool_node(d->pool, expr);
        known[expr] = node.op == AXN_OP_NUMBER ? node.number : NAN;
        if (node.op == AXN_OP_SYMBOL && node.symbol == AXN_PARAMETER) {
            const axn_parameter *parameter = &d->parameters[node.index];
            if (parameter->is_switch && is_fixed(d, parameter))
                known[expr] = d->knobs[parameter->knob].value;
        }
        if (axn_op_arity(node.op) == 0) continue;
        double x[3] = {0};
        for (int i = 0; i < axn_op_arity(node.op); i++) x[i] = known[node.argument[i]];
        if (node.op == AXN_OP_MUL && (x[0] == 0 || x[1] == 0))
            known[expr] = 0;
        else if (!isnan(x[0] + x[1] + x[2]))
            known[expr] = axn_op_evaluate(node.op, x[0], x[1], x[2]);
    }
    return known;
}

static bool is_switched_off(axn_expr_node node, int argument, const double *known) {
    if (node.op == AXN_OP_MUL)
        return known[node.argument[1 - argument]] == 0 && known[node.argument[argument]] != 0;
    if (node.op != AXN_OP_WHERE || argument == 0 || isnan(known[node.argument[0]])) return false;
    return (known[node.argument[0]] != 0) != (argument == 1);
}

static void mark_symbol(const axn_description *d, axn_expr_node node, bool *live, bool *used) {
    if (node.symbol == AXN_PARAMETER) used[node.index] = true;
    if (node.symbol == AXN_INPUT)
        live[d->inputs[node.index].pre] = live[d->inputs[node.index].post] = true;
    if (node.symbol == AXN_LOCAL)
        live[d->surface->sent[node.index]] = used[d->surface->strength] = true;
}

/* [n_parameters]: whether each reaches the state or a monitor. known may be NULL. */
static bool *find_used(const axn_description *d, const double *known) {
    g_autofree bool *live = g_new0(bool, axn_pool_size(d->pool));
    bool *used = g_new0(bool, d->n_parameters + 1);
    for (const axn_variable *v = d->variables; v < d->variables + d->n_variables; v++) {
        live[v->derivative] = true;
        if (v->initial >= 0) used[v->initial] = true;
        if (v->sigma >= 0) used[v->sigma] = true;
    }
    if (d->noise.tau >= 0) used[d->noise.tau] = true;
    for (int m = 0; m < d->n_monitors; m++)
        for (int i = 0; i < d->monitors[m].n_variables; i++)
            live[d->monitors[m].variables[i]] = true;
    if (d->plasticity.period) live[d->plasticity.pre] = live[d->plasticity.post] = true;
    /* The second pass goes through what inputs are made from, which holds no input. */
    for (int pass = 0; pass < 2; pass++) {
        for (axn_expr expr = axn_pool_size(d->pool) - 1; expr >= 0; expr--) {
            if (!live[expr]) continue;
            axn_expr_node node = axn_pool_node(d->pool, expr);
            if (node.op == AXN_OP_SYMBOL) mark_symbol(d, node, live, used);
            for (int i = 0; i < axn_op_arity(node.op); i++)
                if (!known || !is_switched_off(node, i, known)) live[node.argument[i]] = true;
        }
    }
    return used;
}

static const axn_knob_rule *rule_of(const axn_loader *loader, int knob) {
    return &g_array_index(loader->knob_rules, axn_knob_rule, knob);
}

static const axn_setting *axis_of(const axn_loader *loader, const axn_parameter *parameter) {
    const axn_setting *axis = parameter->knob >= 0 ? rule_of(loader, parameter->knob)->swept : NULL;
    for (int m = 0; m < parameter->n_maps && !axis; m++)
        axis = rule_of(loader, parameter->maps[m].weight)->swept;
    return axis;
}

static axn_status check_parameters(axn_loader *loader, axn_error *err) {
    const axn_description *d = loader->description;
    g_autofree double *known = fold_switches(d);
    g_autofree bool *used = find_used(d, NULL);
    g_autofree bool *active = find_used(d, known);
    bool built_in = axn_setting_find(axn_setting_find(loader->root, "model"), "name") != NULL;
    for (int p = 0; p < d->n_parameters; p++) {
        const char *name = d->parameters[p].name;
        const axn_setting *axis = axis_of(loader, &d->parameters[p]);
        const axn_setting *blamed = axis ? axis : loader->given->pdata[p];
        if (!blamed || active[p]) continue;
        /* Parameter sets from TVB carry values that its own equations never use. */
        bool from_tvb = built_in && g_str_has_prefix(name, "model.");
        if (!used[p] && (axis || !from_tvb))
            return axn_refuse(blamed, err,
                              "%s would change nothing: no equation or monitor of this job uses it",
                              name);
        if (axis)
            return axn_refuse(axis, err,
                              "%s would change nothing: it is switched off by another parameter, "
                              "which 'axonal models %s' shows",
                              name, d->model_name);
        axn_warn(loader, blamed, "has no effect: %s",
                 used[p] ? "another parameter switches it off"
                         : "no equation or monitor of this job uses it");
    }
    return AXN_OK;
}

static axn_status check_speed(axn_loader *loader, axn_error *err) {
    const axn_description *d = loader->description;
    for (int c = 0; c < d->n_connectomes; c++)
        if (d->connectomes[c].length) return AXN_OK;
    const axn_knob_rule *rule = rule_of(loader, d->speed);
    if (rule->swept)
        return axn_refuse(rule->swept, err,
                          "speed would change nothing: the connectome has no lengths");
    if (rule->given)
        axn_warn(loader, rule->given, "has no effect: without lengths there are no delays");
    else
        axn_setting_remove(axn_setting_find(axn_setting_find(loader->root, "connectome"), "speed"));
    return AXN_OK;
}

static axn_status check_noise(axn_loader *loader, axn_error *err) {
    axn_description *d = loader->description;
    bool noisy = false, drawn = false;
    for (axn_variable *v = d->variables; v < d->variables + d->n_variables; v++) {
        const axn_parameter *sigma = v->sigma >= 0 ? &d->parameters[v->sigma] : NULL;
        if (sigma && is_fixed(d, sigma) && d->knobs[sigma->knob].value == 0) v->sigma = -1;
        noisy |= v->sigma >= 0;
        drawn |= !d->history && v->initial < 0 && v->initial_range[0] < v->initial_range[1];
    }
    const axn_setting *noise = axn_setting_find(loader->root, "noise");
    if (noisy && d->integrator == AXN_RK4)
        return axn_refuse(noise, err, "the rk4 integrator takes no noise; use heun or euler");
    if (!noisy && d->noise.tau >= 0) {
        const axn_setting *axis = axis_of(loader, &d->parameters[d->noise.tau]);
        if (axis) return axn_refuse(axis, err, "noise.tau would change nothing: sigma is 0");
        d->noise.tau = -1;
    }
    if (drawn || (noisy && !d->noise.replay)) return AXN_OK;
    if (d->repeats > 1)
        axn_warn(loader, axn_setting_find(loader->root, "repeats"),
                 "nothing is random, so the repeats are identical");
    if (d->seed)
        axn_warn(loader, axn_setting_find(loader->root, "seed"),
                 "has no effect: nothing is random");
    return AXN_OK;
}

static double largest_value(const axn_description *d, int knob) {
    double largest = d->knobs[knob].swept ? -INFINITY : d->knobs[knob].value;
    for (const axn_axis *axis = d->axes; axis < d->axes + d->n_axes; axis++)
        for (int k = 0; k < axis->n_knobs; k++)
            for (int64_t point = 0; axis->knobs[k] == knob && point < axis->count; point++)
                largest = fmax(largest, axis->values[point * axis->n_knobs + k]);
    return largest;
}

static axn_status check_decay(const axn_loader *loader, axn_error *err) {
    const axn_description *d = loader->description;
    if (!d->plasticity.period) return AXN_OK;
    double decay = largest_value(d, d->plasticity.decay);
    if (decay * (double)d->plasticity.period * d->dt <= 1 + 1e-12) return AXN_OK;
    const axn_knob_rule *rule = rule_of(loader, d->plasticity.decay);
    return axn_refuse(rule->swept ? rule->swept : rule->given, err,
                      "a decay of %g per ms takes away more than the whole weight in one period",
                      decay);
}

axn_status axn_check_effects(axn_loader *loader, axn_error *err) {
    AXN_TRY(check_parameters(loader, err));
    AXN_TRY(check_speed(loader, err));
    AXN_TRY(check_noise(loader, err));
    return check_decay(loader, err);
}
