/* What sets or drives the state, beside the model: initial, noise, stimuli and plasticity. */
#include <inttypes.h>
#include <string.h>

#include "config/loader.h"

/* Reads an array shaped [time, variable, node]. */
static axn_status load_states(axn_loader *loader, const axn_setting *file, int64_t least_rows,
                              axn_array **out, axn_error *err) {
    const axn_description *d = loader->description;
    AXN_TRY(axn_load_array(loader, file, out, err));
    const int64_t *shape = (*out)->shape;
    if ((*out)->rank == 3 && shape[0] >= least_rows && shape[1] == d->n_variables &&
        shape[2] == d->n_nodes)
        return AXN_OK;
    g_autofree char *found = axn_shape_text(*out);
    return axn_refuse(file, err,
                      "%s has the shape %s, but [step, variable, node] is [%" PRId64
                      " or more, %d, %d]",
                      file->text, found, least_rows, d->n_variables, d->n_nodes);
}

axn_status axn_load_initial(axn_loader *loader, axn_error *err) {
    axn_description *d = loader->description;
    axn_setting *group = axn_setting_find(loader->root, "initial");
    if (!group) return AXN_OK;
    AXN_TRY(
        axn_check_symbols(group, AXN_NAMES("history"), (const char **)loader->variable_names, err));
    const axn_setting *history = axn_setting_find(group, "history");
    for (int v = 0; v < d->n_variables; v++) {
        axn_setting *value = axn_setting_find(group, d->variables[v].name);
        if (!value) continue;
        if (history)
            return axn_refuse(value, err, "the history's last row is already the initial state");
        AXN_TRY(
            axn_load_parameter(loader, value, AXN_NO_REAL, AXN_ANY, &d->variables[v].initial, err));
    }
    return history ? load_states(loader, history, 1, &d->history, err) : AXN_OK;
}

/* A group under sigma holds either variables, or one per-node value for them all. */
static bool names_variables(const axn_loader *loader, const axn_setting *sigma) {
    if (sigma->type != AXN_SETTING_GROUP) return false;
    for (char **name = loader->variable_names; *name; name++)
        if (axn_setting_find(sigma, *name)) return true;
    char **labels = loader->description->labels;
    g_autoptr(axn_label_index) index = labels ? axn_label_index_new(labels) : NULL;
    for (int i = 0; i < axn_setting_count(sigma); i++) {
        const axn_setting *member = axn_setting_at(sigma, i);
        g_autofree char *key = g_ascii_strdown(member->name, -1);
        if (g_strv_contains(AXN_NAMES("default", "regions", "base"), key) ||
            axn_setting_find_any_case(member, "map") ||
            (index && axn_label_find(index, member->name) != AXN_LABEL_ABSENT))
            return false;
    }
    return true;
}

static axn_status load_sigma(axn_loader *loader, axn_setting *sigma, axn_error *err) {
    axn_description *d = loader->description;
    if (!names_variables(loader, sigma)) {
        int parameter;
        AXN_TRY(axn_load_parameter(loader, sigma, 0, AXN_NOT_NEGATIVE, &parameter, err));
        for (int v = 0; v < d->n_variables; v++) d->variables[v].sigma = parameter;
        return AXN_OK;
    }
    AXN_TRY(axn_check_symbols(sigma, (const char *[]){NULL}, (const char **)loader->variable_names,
                              err));
    for (axn_variable *variable = d->variables; variable < d->variables + d->n_variables;
         variable++) {
        axn_setting *value = axn_setting_find(sigma, variable->name);
        if (value)
            AXN_TRY(axn_load_parameter(loader, value, 0, AXN_NOT_NEGATIVE, &variable->sigma, err));
    }
    return AXN_OK;
}

axn_status axn_load_noise(axn_loader *loader, axn_error *err) {
    axn_description *d = loader->description;
    axn_setting *group = axn_setting_find(loader->root, "noise"), *sigma;
    if (!group) return AXN_OK;
    const axn_setting *nsig = axn_setting_find_any_case(group, "nsig");
    if (nsig) return axn_refuse(nsig, err, "give sigma instead, which is sqrt(2 * nsig)");
    AXN_TRY(axn_check_keys(group, AXN_NAMES("sigma", "tau", "multiplicative", "shared", "replay"),
                           err));
    if (axn_setting_count(group) == 0) return AXN_OK;
    AXN_TRY(axn_require(group, "sigma", &sigma, err));
    AXN_TRY(load_sigma(loader, sigma, err));
    AXN_TRY(axn_get_boolean(group, "multiplicative", false, &d->noise.multiplicative, err));
    AXN_TRY(axn_get_boolean(group, "shared", false, &d->noise.shared, err));
    axn_setting *tau = axn_setting_find(group, "tau"), *replay = axn_setting_find(group, "replay");
    if (tau)
        AXN_TRY(axn_load_parameter(loader, tau, AXN_NO_REAL, AXN_POSITIVE, &d->noise.tau, err));
    return replay ? load_states(loader, replay, d->n_steps, &d->noise.replay, err) : AXN_OK;
}

static axn_status load_targets(const axn_loader *loader, axn_setting *list, uint64_t *variables,
                               axn_error *err) {
    char **names = loader->variable_names;
    axn_setting_make_list(list);
    for (int i = 0; i < axn_setting_count(list); i++) {
        const axn_setting *target = axn_setting_at(list, i);
        const char *name;
        AXN_TRY(axn_as_text(target, &name, err));
        int v = 0;
        while (names[v] && strcmp(names[v], name) != 0) v++;
        if (!names[v])
            return axn_refuse_unknown(target, "variable", name, (const char **)names, err);
        if (*variables >> v & 1) return axn_refuse(target, err, "'%s' is given twice", name);
        *variables |= UINT64_C(1) << v;
    }
    return *variables ? AXN_OK : axn_refuse(list, err, "name at least one variable");
}

static axn_status load_stimulus(axn_loader *loader, axn_setting *group, const axn_scope *scope,
                                axn_stimulus *stimulus, axn_error *err) {
    AXN_TRY(axn_check_keys(group, AXN_NAMES("variables", "weights", "waveform"), err));
    axn_setting *variables, *waveform, *weights = axn_setting_find(group, "weights");
    AXN_TRY(axn_require(group, "variables", &variables, err));
    AXN_TRY(axn_require(group, "waveform", &waveform, err));
    AXN_TRY(load_targets(loader, variables, &stimulus->variables, err));
    if (!weights) weights = axn_setting_add_real(group, "weights", 1);
    AXN_TRY(axn_load_per_node(loader, weights, 0, AXN_ANY, &stimulus->weights, err));
    return axn_load_expression(scope, waveform, &stimulus->waveform, err);
}

axn_status axn_load_stimuli(axn_loader *loader, axn_error *err) {
    axn_description *d = loader->description;
    axn_setting *list = axn_get_list(loader->root, "stimuli");
    int count = axn_setting_count(list);
    if (count > AXN_MAX_STIMULI)
        return axn_refuse(list, err, "%d stimuli pass the limit of %d", count, AXN_MAX_STIMULI);
    g_autoptr(axn_scope) scope = axn_scope_new(d->pool, NULL);
    AXN_TRY(axn_scope_define(scope, "t", axn_expr_symbol(d->pool, AXN_TIME, 0), err));
    d->stimuli = g_new0(axn_stimulus, count);
    for (int i = 0; i < count; i++)
        AXN_TRY(load_stimulus(loader, axn_setting_at(list, i), scope, &d->stimuli[d->n_stimuli++],
                              err));
    return AXN_OK;
}

static axn_status load_activity(axn_loader *loader, axn_setting *group, const char *key,
                                axn_expr *out, axn_error *err) {
    axn_setting *setting = axn_setting_find(group, key);
    if (!setting) setting = axn_setting_add_text(group, key, loader->variable_names[0]);
    AXN_TRY(axn_load_expression(loader->scope, setting, out, err));
    return axn_check_state_only(loader->description, setting, *out, err);
}

axn_status axn_load_plasticity(axn_loader *loader, axn_error *err) {
    axn_plasticity *plasticity = &loader->description->plasticity;
    axn_setting *group = axn_setting_find(loader->root, "plasticity");
    if (!group) return AXN_OK;
    AXN_TRY(
        axn_check_keys(group, AXN_NAMES("period", "rate", "decay", "pre", "post", "sign"), err));
    AXN_TRY(axn_get_steps(loader, group, "period", &plasticity->period, err));
    if (plasticity->period > loader->description->n_steps)
        axn_warn(loader, axn_setting_find(group, "period"),
                 "longer than the duration, so no weight changes");
    AXN_TRY(axn_get_knob(loader, group, "rate", AXN_NO_REAL, AXN_ANY, &plasticity->rate, err));
    AXN_TRY(axn_get_knob(loader, group, "decay", 0, AXN_NOT_NEGATIVE, &plasticity->decay, err));
    AXN_TRY(load_activity(loader, group, "pre", &plasticity->pre, err));
    AXN_TRY(load_activity(loader, group, "post", &plasticity->post, err));
    return axn_get_choice(group, "sign", "any", AXN_NAMES("any", "positive", "negative"),
                          &plasticity->clip, err);
}
