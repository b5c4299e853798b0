#include "rank/abi/core.h"

#define ADDRESS(name) name,
const core_t core = {CORE_FUNCTIONS(ADDRESS)};
