/* A progress bar on the terminal. */
#pragma once

#include "cli/cli.h"

typedef struct cli_bar {
    bool is_drawn;
    gint64 began; /* 0 before the first drawing */
    double first; /* the share that was done by then */
} cli_bar;

void cli_bar_draw(cli_bar *bar, double done);
void cli_bar_erase(cli_bar *bar);

/* Such as "0.25 s" or "2 h 05 min". Free it with g_free(). */
char *cli_duration_text(double seconds);
