/* The standard ABI has C alone, so there are no bindings to serve. */
#include "rank/abi/standard/abi.h"

const proxies_t proxies = {0};

void abi_open(void)
{
}
