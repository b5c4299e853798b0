/* A torus, numbered as SimGrid's: the first coordinate changes fastest, and each host has a cable to the next in each
 * dimension. A route takes the dimensions in order, each the shorter way round. */
#include "platform/wiring.h"

typedef struct {
    int dimensions;
    int sizes[WIRING_MAX_LEVELS], strides[WIRING_MAX_LEVELS];
} torus_t;

static int route(const wiring_t *wiring, int source, int destination, uint32_t *ways)
{
    const torus_t *torus = wiring->shape;
    int count = 0, node = source;
    for (int dimension = 0; node != destination; dimension++) {
        int size = torus->sizes[dimension], stride = torus->strides[dimension];
        int place = node / stride % size, goal = destination / stride % size;
        int ahead = goal >= place ? goal - place : goal - place + size;
        /* Half-way round is forwards, except from the middle to 0. */
        bool forwards = 2 * ahead < size || (2 * ahead == size && goal != 0);
        int origin = node - place * stride;
        while (place != goal) {
            int next = forwards ? (place + 1 == size ? 0 : place + 1) : (place ? place : size) - 1;
            int holder = origin + (forwards ? place : next) * stride;
            ways[count++] = 2 * (holder * torus->dimensions + dimension) + !forwards;
            place = next;
        }
        node = origin + goal * stride;
    }
    return count;
}

void wiring_make_torus(wiring_t *wiring, int dimensions, const int *sizes)
{
    torus_t *torus = wiring->shape = g_new0(torus_t, 1);
    GString *description = g_string_new("a torus of ");
    wiring->cut_size = 1;
    for (int i = 0, stride = 1; i < dimensions; stride *= sizes[i++]) {
        g_string_append_printf(description, i ? " x %d" : "%d", sizes[i]);
        if (sizes[i] == 1)
            continue;
        torus->sizes[torus->dimensions] = sizes[i];
        torus->strides[torus->dimensions++] = stride;
        wiring->longest += sizes[i] / 2;
        if (sizes[i] >= wiring->cut_size) {
            wiring->cut_size = sizes[i];
            wiring->cut_stride = stride;
        }
    }
    for (int host = 0; host < wiring->hosts; host++) {
        for (int i = 0; i < torus->dimensions; i++) {
            int size = torus->sizes[i], stride = torus->strides[i];
            wiring_add_cable(wiring, host, host + (host / stride % size == size - 1 ? 1 - size : 1) * stride, 1, 1);
        }
    }
    wiring->kind = WIRING_TORUS;
    wiring->route = route;
    wiring->tier_names[1] = "host to host";
    wiring->description = g_string_free(description, FALSE);
}
