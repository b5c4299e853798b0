/* In place of symbols.c, where libdw is missing. */
#include "sites/symbols.h"

symbols_t *symbols_open(const char *path G_GNUC_UNUSED)
{
    return NULL;
}

void symbols_close(symbols_t *symbols G_GNUC_UNUSED)
{
}

void symbols_find_scopes(symbols_t *symbols G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED, GArray *scopes G_GNUC_UNUSED)
{
}

const char *symbols_find_symbol(const symbols_t *symbols G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED,
                                uint64_t *offset_p G_GNUC_UNUSED)
{
    return NULL;
}

bool symbols_main_has_lines(symbols_t *symbols G_GNUC_UNUSED)
{
    return false;
}

bool symbols_use_pmpi(const symbols_t *symbols G_GNUC_UNUSED)
{
    return false;
}
