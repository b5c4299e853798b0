#include "sweep/interrupt.h"

#include <glib-unix.h>

static const int signal_numbers[] = {SIGINT, SIGTERM, SIGHUP};
static guint sources[G_N_ELEMENTS(signal_numbers)];
static int count, latest;

static gboolean on_signal(void *signal_number)
{
    count++;
    latest = GPOINTER_TO_INT(signal_number);
    return G_SOURCE_CONTINUE;
}

void sweep_interrupts_catch(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++) {
        struct sigaction action;
        sigaction(signal_numbers[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sources[i] = g_unix_signal_add_full(G_PRIORITY_HIGH, signal_numbers[i], on_signal,
                                                GINT_TO_POINTER(signal_numbers[i]), NULL);
    }
}

bool sweep_interrupts_release(GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signal_numbers); i++)
        g_clear_handle_id(&sources[i], g_source_remove);
    if (count)
        g_set_error(error, RMASIM_ERROR, 128 + latest,
                    "interrupted; the finished runs are kept, and the same command goes on from there");
    return count == 0;
}

int sweep_interrupts(void)
{
    return count;
}
