#include "rank/mpi/core/info.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *key, *value;
} entry_t;

/* In the order in which the keys were first set. */
typedef struct info {
    entry_t *entries;
    int count;
} info_t;

static entry_t *find(const info_t *info, const char *key)
{
    for (int i = 0; i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return NULL;
}

static void put(info_t *info, const char *key, const char *value)
{
    char *copy = heap_string(value);
    entry_t *entry = find(info, key);
    if (entry) {
        free(entry->value);
        entry->value = copy;
        return;
    }
    info->entries = heap_resize(info->entries, info->count + 1, sizeof(entry_t));
    info->entries[info->count++] = (entry_t){heap_string(key), copy};
}

static info_t *lookup(info_handle_t handle)
{
    if (handle != SIM_INFO_ENV)
        return handle_find(HANDLE_INFO, handle);
    info_t *environment = LIBRARY_PART(environment_info);
    if (environment->count == 0)
        put(environment, "command", program_invocation_name);
    return environment;
}

static int get(info_handle_t handle, info_t **info_p)
{
    *info_p = lookup(handle);
    if (!*info_p)
        return fail(SIM_ERR_INFO, "the info object is %s",
                    handle == HANDLE_NULL ? "MPI_INFO_NULL" : "invalid or freed");
    return SIM_SUCCESS;
}

static int get_for_key(info_handle_t handle, const char *key, info_t **info_p)
{
    TRY(get(handle, info_p));
    if (!key || !key[0] || strlen(key) > (size_t)abi_limits.info_key)
        return fail(SIM_ERR_INFO_KEY, "a key must have 1 to %d characters", abi_limits.info_key);
    return SIM_SUCCESS;
}

int info_check(info_handle_t info)
{
    info_t *found;
    return info == HANDLE_NULL ? SIM_SUCCESS : get(info, &found);
}

const char *info_value(info_handle_t info, const char *key)
{
    const info_t *found = lookup(info);
    const entry_t *entry = found ? find(found, key) : NULL;
    return entry ? entry->value : NULL;
}

int impl_Info_create(info_handle_t *info)
{
    REQUIRE_POINTER(info);
    *info = handle_new(HANDLE_INFO, heap_zeroed(1, sizeof(info_t)));
    return SIM_SUCCESS;
}

int impl_Info_dup(info_handle_t handle, info_handle_t *copy)
{
    info_t *info;
    TRY(get(handle, &info));
    TRY(impl_Info_create(copy));
    for (int i = 0; i < info->count; i++)
        put(lookup(*copy), info->entries[i].key, info->entries[i].value);
    return SIM_SUCCESS;
}

int impl_Info_create_env(int argc, char *argv[], info_handle_t *info)
{
    (void)argc, (void)argv;
    return impl_Info_dup(SIM_INFO_ENV, info);
}

int impl_Info_free(info_handle_t *handle)
{
    info_t *info;
    REQUIRE_POINTER(handle);
    if (*handle == SIM_INFO_ENV)
        return fail(SIM_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    TRY(get(*handle, &info));
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
    free(info);
    handle_free(*handle);
    *handle = HANDLE_NULL;
    return SIM_SUCCESS;
}

int impl_Info_set(info_handle_t handle, const char *key, const char *value)
{
    info_t *info;
    TRY(get_for_key(handle, key, &info));
    if (!value || strlen(value) > (size_t)abi_limits.info_value)
        return fail(SIM_ERR_INFO_VALUE, "a value must be a string of up to %d characters", abi_limits.info_value);
    put(info, key, value);
    return SIM_SUCCESS;
}

int impl_Info_delete(info_handle_t handle, const char *key)
{
    info_t *info;
    TRY(get_for_key(handle, key, &info));
    entry_t *entry = find(info, key);
    if (!entry)
        return fail(SIM_ERR_INFO_NOKEY, "the key \"%s\" is not set", key);
    free(entry->key);
    free(entry->value);
    info->count--;
    memmove(entry, entry + 1, (info->entries + info->count - entry) * sizeof *entry);
    return SIM_SUCCESS;
}

int impl_Info_get_valuelen(info_handle_t handle, const char *key, int *length, int *flag)
{
    info_t *info;
    TRY(get_for_key(handle, key, &info));
    REQUIRE_POINTER(length);
    REQUIRE_POINTER(flag);
    const entry_t *entry = find(info, key);
    *flag = entry != NULL;
    if (entry)
        *length = strlen(entry->value);
    return SIM_SUCCESS;
}

int impl_Info_get(info_handle_t handle, const char *key, int max_length, char *value, int *flag)
{
    int length;
    TRY(impl_Info_get_valuelen(handle, key, &length, flag));
    REQUIRE_POINTER(value);
    if (max_length < 0)
        return fail(SIM_ERR_ARG, "the length %d is negative", max_length);
    if (*flag)
        snprintf(value, (size_t)(length < max_length ? length : max_length) + 1, "%s", info_value(handle, key));
    return SIM_SUCCESS;
}

int impl_Info_get_string(info_handle_t handle, const char *key, int *size, char *value, int *flag)
{
    int length = 0;
    REQUIRE_POINTER(size);
    TRY(impl_Info_get_valuelen(handle, key, &length, flag));
    if (*size != 0)
        TRY(impl_Info_get(handle, key, *size < 0 ? *size : *size - 1, value, flag));
    if (*flag)
        *size = length + 1;
    return SIM_SUCCESS;
}

int impl_Info_get_nkeys(info_handle_t handle, int *count)
{
    info_t *info;
    TRY(get(handle, &info));
    REQUIRE_POINTER(count);
    *count = info->count;
    return SIM_SUCCESS;
}

int impl_Info_get_nthkey(info_handle_t handle, int n, char *key)
{
    info_t *info;
    TRY(get(handle, &info));
    REQUIRE_POINTER(key);
    if (n < 0 || n >= info->count)
        return fail(SIM_ERR_ARG, "there is no key %d among %d", n, info->count);
    memcpy(key, info->entries[n].key, strlen(info->entries[n].key) + 1);
    return SIM_SUCCESS;
}
