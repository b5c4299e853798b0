#include "report/parts.h"

const char *part_name(int part)
{
    static const char *const names[PART_WAITS] = {"computation", "software", "transfer"};
    return part < PART_WAITS ? names[part] : wait_name(part - PART_WAITS);
}

double parts_sum(const parts_t *parts, int first)
{
    double sum = 0;
    for (int part = first; part < PART_COUNT; part++)
        sum += parts->of[part];
    return sum;
}

void parts_add(parts_t *sum, const parts_t *parts)
{
    for (int part = 0; part < PART_COUNT; part++)
        sum->of[part] += parts->of[part];
}
