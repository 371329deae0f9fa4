#include "cli/progress.h"

#include <math.h>
#include <stdio.h>

enum { WIDTH = 30 };
#define SECONDS_BEFORE_A_FORECAST 0.5

char *cli_duration_text(double seconds) {
    if (seconds < 10) return g_strdup_printf("%.2f s", seconds);
    double whole = round(seconds), minutes = floor(whole / 60);
    if (whole < 60) return g_strdup_printf("%.0f s", whole);
    if (minutes < 60) return g_strdup_printf("%.0f min %02.0f s", minutes, fmod(whole, 60));
    return g_strdup_printf("%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
}

void cli_bar_draw(cli_bar *bar, double done) {
    gint64 now = g_get_monotonic_time();
    if (!bar->began) *bar = (cli_bar){.began = now, .first = done};
    char cells[WIDTH + 1] = "";
    for (int i = 0; i < WIDTH; i++) cells[i] = i + 1 <= done * WIDTH ? '#' : '.';
    double elapsed = (double)(now - bar->began) / G_TIME_SPAN_SECOND;
    g_autofree char *left = NULL;
    if (elapsed >= SECONDS_BEFORE_A_FORECAST && done > bar->first)
        left = cli_duration_text(elapsed * (1 - done) / (done - bar->first));
    fprintf(stderr, "\r[%s] %3.0f%%  %s%s\033[K", cells, floor(100 * done), left ? left : "",
            left ? " left" : "");
    bar->is_drawn = true;
}

void cli_bar_erase(cli_bar *bar) {
    if (bar->is_drawn) fputs("\r\033[K", stderr);
    bar->is_drawn = false;
}
