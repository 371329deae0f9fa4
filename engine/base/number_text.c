#include "base/number_text.h"

#include <string.h>

axn_real_text axn_number_to_text(double value) {
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    axn_real_text out;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(out.text, sizeof out.text, formats[i], value);
        if (g_ascii_strtod(out.text, NULL) == value) break;
    }
    return out;
}

axn_real_text axn_real_to_text(double value) {
    axn_real_text out = axn_number_to_text(value);
    if (!strpbrk(out.text, ".en")) g_strlcat(out.text, ".0", sizeof out.text);
    return out;
}
