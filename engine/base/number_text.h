/* A double as the shortest text that reads back the same, in any locale. */
#pragma once

#include <glib.h>

typedef struct axn_real_text {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
} axn_real_text;

axn_real_text axn_number_to_text(double value);

/* With ".0" after a whole number, so that libconfig reads it as a real. */
axn_real_text axn_real_to_text(double value);
