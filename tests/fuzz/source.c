/* Config text. Every mistake must be caught, with a hint, before libconfig sees it. */
#include "config/source.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = g_strndup(size ? (const char *)bytes : "", size);
    config_t config;
    axn_error err = {0};
    config_init(&config);
    if (axn_source_parse(text, "name", &config, &err) != AXN_OK)
        g_assert_true(g_str_has_prefix(err.message, "name:") && !config_error_text(&config));
    config_destroy(&config);
    return 0;
}
