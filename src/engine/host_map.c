#include "engine/host_map.h"

#include <glib.h>

static void number_hosts(host_map_t *map, int (*machine_of)(const void *context, int rank), const void *context)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* each one more than its host's */
    for (int rank = 0; rank < map->size; rank++) {
        void *machine = GINT_TO_POINTER(machine_of(context, rank));
        int number = GPOINTER_TO_INT(g_hash_table_lookup(numbers, machine));
        if (!number)
            g_hash_table_insert(numbers, machine, GINT_TO_POINTER(number = ++map->hosts));
        map->host_of[rank] = number - 1;
        map->consecutive &= number == map->hosts;
    }
}

host_map_t *host_map_new(int size, int (*machine_of)(const void *context, int rank), const void *context)
{
    host_map_t *map = g_rc_box_new(host_map_t);
    *map = (host_map_t){
        .size = size, .even = true, .consecutive = true, .host_of = g_new0(int, size), .ranks = g_new(int, size)};
    number_hosts(map, machine_of, context);

    /* A counting sort. Each entry of `starts` is at its host's end first, and moves down as the ranks are placed. */
    map->starts = g_new0(int, map->hosts + 1);
    for (int rank = 0; rank < size; rank++)
        map->starts[map->host_of[rank]]++;
    for (int host = 0; host < map->hosts; host++) {
        map->even &= (gint64)map->starts[host] * map->hosts == size;
        map->starts[host] += host ? map->starts[host - 1] : 0;
    }
    map->starts[map->hosts] = size;
    for (int rank = size - 1; rank >= 0; rank--)
        map->ranks[--map->starts[map->host_of[rank]]] = rank;
    return map;
}

static void clear_map(void *argument)
{
    host_map_t *map = argument;
    g_free(map->host_of);
    g_free(map->starts);
    g_free(map->ranks);
}

void host_map_release(host_map_t *map)
{
    g_rc_box_release_full(map, clear_map);
}

int host_map_position(const host_map_t *map, int rank)
{
    int host = map->host_of[rank], low = 0, high = host_map_population(map, host) - 1;
    if (map->consecutive)
        return rank - map->starts[host];
    while (low < high) {
        int middle = (low + high) / 2;
        if (host_map_rank(map, host, middle) < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
