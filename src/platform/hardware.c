#include "platform/hardware.h"

enum { MOST_CORES_OF_ONE_SOCKET = 24 };

const hardware_row_t hardware_rows[] = {
    [HARDWARE_SOCKETS] = {"sockets", "N", "Sockets of a host; default: 1 up to 24 cores, else 2", UNIT_NONE, 1, 64, 1},
    [HARDWARE_NUMA_DOMAINS] = {"numa-domains", "N", "NUMA domains of a socket; default: 1", UNIT_NONE, 1, 64, 1},
    [HARDWARE_CACHES] = {"caches", "N", "Last-level caches of a NUMA domain; default: 1", UNIT_NONE, 1, 64, 1},
    [HARDWARE_CACHE_LATENCY] = {"cache-latency", "TIME",
                                "Latency of a cache line between cores of one cache; default: 40ns", UNIT_TIME, 0, 1,
                                40e-9},
    [HARDWARE_NUMA_LATENCY] = {"numa-latency", "TIME",
                               "Latency of a cache line between caches of one NUMA domain; default: 80ns", UNIT_TIME, 0,
                               1, 80e-9},
    [HARDWARE_SOCKET_LATENCY] = {"socket-latency", "TIME",
                                 "Latency of a cache line between NUMA domains of one socket; default: 100ns",
                                 UNIT_TIME, 0, 1, 100e-9},
    [HARDWARE_CROSS_SOCKET_LATENCY] = {"cross-socket-latency", "TIME",
                                       "Latency of a cache line between sockets; default: 140ns", UNIT_TIME, 0, 1,
                                       140e-9},
    [HARDWARE_LINES_IN_FLIGHT] = {"lines-in-flight", "N", "Cache lines that a core fetches at once; default: 10",
                                  UNIT_NONE, 1, 4096, 10},
    [HARDWARE_CACHE_SIZE] = {"cache-size", "SIZE", "Size of a last-level cache; default: 32MiB", UNIT_SIZE, 1024, 1e15,
                             0x1p25},
    [HARDWARE_CACHE_BANDWIDTH] = {"cache-bandwidth", "RATE",
                                  "Bandwidth of a last-level cache, for all its cores; default: 400GBps",
                                  UNIT_BANDWIDTH, 1, 1e18, 400e9},
    [HARDWARE_CORE_BANDWIDTH] = {"core-bandwidth", "RATE", "Bandwidth between one core and memory; default: 20GBps",
                                 UNIT_BANDWIDTH, 1, 1e18, 20e9},
    [HARDWARE_MEMORY_BANDWIDTH] = {"memory-bandwidth", "RATE",
                                   "Memory bandwidth of a host; default: 100GBps for each socket", UNIT_BANDWIDTH, 1,
                                   1e18, 100e9},
    [HARDWARE_SOCKET_BANDWIDTH] = {"socket-bandwidth", "RATE",
                                   "Bandwidth into a socket from the caches of other sockets; default: 35GBps",
                                   UNIT_BANDWIDTH, 1, 1e18, 35e9},
};

hardware_property_t hardware_find(const char *name)
{
    hardware_property_t property = 0;
    while (property < HARDWARE_COUNT && !g_str_equal(name, hardware_rows[property].name))
        property++;
    return property;
}

char *hardware_list_names(void)
{
    GString *names = g_string_new(NULL);
    for (int property = 0; property < HARDWARE_COUNT; property++)
        g_string_append_printf(names, "%s%s", property ? ", " : "", hardware_rows[property].name);
    return g_string_free(names, FALSE);
}

bool hardware_set(hardware_t *hardware, hardware_property_t property, const char *text, GError **error)
{
    const hardware_row_t *row = &hardware_rows[property];
    double value;
    if (!units_parse(text, row->unit, &value, error))
        return false;
    if (value < row->least || value > row->most || (row->unit == UNIT_NONE && value != (int)value))
        return refuse(error, "'%s' is not %sfrom %s to %s", text, row->unit == UNIT_NONE ? "a whole number " : "",
                      units_format(row->least, row->unit).text, units_format(row->most, row->unit).text);
    hardware->value[property] = value;
    hardware->is_given[property] = true;
    return true;
}

void hardware_inherit(hardware_t *hardware, const hardware_t *other)
{
    for (int property = 0; property < HARDWARE_COUNT; property++) {
        if (!hardware->is_given[property]) {
            hardware->value[property] = other->value[property];
            hardware->is_given[property] = other->is_given[property];
        }
    }
}

static double usual_value(const hardware_t *hardware, hardware_property_t property, int cores)
{
    double fallback = hardware_rows[property].fallback;
    if (property == HARDWARE_SOCKETS)
        return cores > MOST_CORES_OF_ONE_SOCKET ? 2 : fallback;
    if (property == HARDWARE_MEMORY_BANDWIDTH)
        return fallback * hardware->value[HARDWARE_SOCKETS];
    /* A core that is further away is never quicker to reach. */
    if (property > HARDWARE_CACHE_LATENCY && property <= HARDWARE_CROSS_SOCKET_LATENCY)
        return MAX(fallback, hardware->value[property - 1]);
    return fallback;
}

void hardware_complete(hardware_t *hardware, int cores)
{
    for (hardware_property_t property = 0; property < HARDWARE_COUNT; property++)
        if (!hardware->is_given[property])
            hardware->value[property] = usual_value(hardware, property, cores);
}
