#include "config/difference.h"

#include "base/number_text.h"
#include "config/source.h"

static char *describe(const config_setting_t *setting) {
    if (!setting) return g_strdup("absent");
    switch (config_setting_type(setting)) {
    case CONFIG_TYPE_GROUP: return g_strdup("a group");
    case CONFIG_TYPE_STRING: return g_strdup_printf("\"%s\"", config_setting_get_string(setting));
    case CONFIG_TYPE_BOOL: return g_strdup(config_setting_get_bool(setting) ? "true" : "false");
    case CONFIG_TYPE_FLOAT:
        return g_strdup(axn_number_to_text(config_setting_get_float(setting)).text);
    case CONFIG_TYPE_INT:
    case CONFIG_TYPE_INT64: return g_strdup_printf("%lld", config_setting_get_int64(setting));
    default: return g_strdup_printf("a list of %d", config_setting_length(setting));
    }
}

static void compare(const char *path, const config_setting_t *before, const config_setting_t *after,
                    GPtrArray *lines);

static void compare_member(const char *path, const char *name, const config_setting_t *before,
                           const config_setting_t *after, GPtrArray *lines) {
    g_autofree char *inner = g_strconcat(path, *path ? "." : "", name, NULL);
    compare(inner, config_setting_get_member(before, name), config_setting_get_member(after, name),
            lines);
}

static void compare_groups(const char *path, const config_setting_t *before,
                           const config_setting_t *after, GPtrArray *lines) {
    for (int i = 0; i < config_setting_length(before); i++) {
        const char *name = config_setting_name(config_setting_get_elem(before, (unsigned)i));
        compare_member(path, name, before, after, lines);
    }
    for (int i = 0; i < config_setting_length(after); i++) {
        const char *name = config_setting_name(config_setting_get_elem(after, (unsigned)i));
        if (!config_setting_get_member(before, name))
            compare_member(path, name, before, after, lines);
    }
}

static void compare(const char *path, const config_setting_t *before, const config_setting_t *after,
                    GPtrArray *lines) {
    g_autofree char *was = describe(before), *is = describe(after);
    if (!before || !after || !g_str_equal(was, is)) {
        g_ptr_array_add(lines, g_strdup_printf("%s was %s, and is now %s", path, was, is));
    } else if (config_setting_is_group(before)) {
        compare_groups(path, before, after, lines);
    } else {
        for (int i = 0; i < config_setting_length(before); i++) {
            g_autofree char *inner = g_strdup_printf("%s[%d]", path, i);
            compare(inner, config_setting_get_elem(before, (unsigned)i),
                    config_setting_get_elem(after, (unsigned)i), lines);
        }
    }
}

axn_status axn_config_difference(const char *before, const char *after, const char *const *ignored,
                                 GPtrArray *lines, axn_error *err) {
    if (g_str_equal(before, after)) return AXN_OK;
    config_t earlier, later;
    config_init(&earlier);
    config_init(&later);
    axn_status status = axn_source_parse(before, "the stored config", &earlier, err);
    if (status == AXN_OK) status = axn_source_parse(after, "the config", &later, err);
    if (status == AXN_OK) {
        for (const char *const *name = ignored; *name; name++) {
            config_setting_remove(config_root_setting(&earlier), *name);
            config_setting_remove(config_root_setting(&later), *name);
        }
        compare_groups("", config_root_setting(&earlier), config_root_setting(&later), lines);
    }
    config_destroy(&earlier);
    config_destroy(&later);
    return status;
}
