#include "rank/mpi/datatype/contents.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

contents_t *contents_new(int combiner, int64_t constituent_count)
{
    contents_t contents = {.combiner = combiner,
                           .constituents = heap_zeroed(constituent_count, sizeof(constituent_t)),
                           .constituent_count = constituent_count};
    return heap_copy(&contents, sizeof contents);
}

void contents_free(contents_t *contents)
{
    for (int64_t i = 0; i < contents->constituent_count; i++)
        datatype_release(contents->constituents[i].type);
    for (contents_array_t array = 0; array < CONTENTS_ARRAY_COUNT; array++)
        free(contents->arrays[array].numbers);
    free(contents->constituents);
    free(contents);
}

void contents_record(contents_t *contents, contents_array_t array, numbers_t numbers, int64_t count)
{
    int64_t before = contents->arrays[array].count;
    int64_t *all = heap_resize(contents->arrays[array].numbers, before + count, sizeof *all);
    for (int64_t i = 0; i < count; i++)
        all[before + i] = number_at(numbers, i);
    contents->arrays[array].numbers = all;
    contents->arrays[array].count += count;
}

void contents_record_one(contents_t *contents, contents_array_t array, int64_t number)
{
    contents_record(contents, array, NUMBERS(&number), 1);
}

void contents_record_constants(contents_t *contents, const int *numbers, int count)
{
    for (int i = 0; i < count; i++)
        contents_record_one(contents, CONTENTS_INTEGERS, abi_constant(numbers[i]));
}

int64_t contents_type_count(type_handle_t datatype)
{
    const datatype_t *type = handle_find(HANDLE_TYPE, datatype);
    return type && !type->predefined ? type->contents->constituent_count : 0;
}

/* The contents as the program is told them: a predefined type has no constituent. */
static int get_contents(type_handle_t datatype, bool large, contents_t *contents_p)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    bool named = !type->contents || type->contents->combiner == SIM_COMBINER_NAMED;
    *contents_p = named ? (contents_t){.combiner = SIM_COMBINER_NAMED} : *type->contents;
    if (type->predefined)
        contents_p->constituent_count = 0;
    if (!large && contents_p->arrays[CONTENTS_LARGE_COUNTS].count > 0)
        return fail(SIM_ERR_TYPE, "the datatype was made with large counts, so it needs the _c form of this call");
    return SIM_SUCCESS;
}

int impl_Type_get_envelope_c(type_handle_t datatype, int64_t *integers, int64_t *addresses, int64_t *large_counts,
                             int64_t *datatypes, int *combiner)
{
    contents_t contents;
    TRY(get_contents(datatype, true, &contents));
    if (!integers || !addresses || !large_counts || !datatypes || !combiner)
        return fail(SIM_ERR_ARG, "a place for a result is a null pointer");
    *integers = contents.arrays[CONTENTS_INTEGERS].count;
    *addresses = contents.arrays[CONTENTS_ADDRESSES].count;
    *large_counts = contents.arrays[CONTENTS_LARGE_COUNTS].count;
    *datatypes = contents.constituent_count;
    *combiner = contents.combiner;
    return SIM_SUCCESS;
}

int impl_Type_get_envelope(type_handle_t datatype, int *integers, int *addresses, int *datatypes, int *combiner)
{
    contents_t contents;
    TRY(get_contents(datatype, false, &contents));
    if (!integers || !addresses || !datatypes || !combiner)
        return fail(SIM_ERR_ARG, "a place for a result is a null pointer");
    *integers = contents.arrays[CONTENTS_INTEGERS].count;
    *addresses = contents.arrays[CONTENTS_ADDRESSES].count;
    *datatypes = contents.constituent_count;
    *combiner = contents.combiner;
    return SIM_SUCCESS;
}

static int check_room(const void *array, int64_t room, int64_t count, const char *what)
{
    if (count > 0 && (!array || room < count))
        return fail(SIM_ERR_ARG, "there is no room for %ld %s", count, what);
    return SIM_SUCCESS;
}

int impl_Type_get_contents_c(type_handle_t datatype, int64_t max_integers, int64_t max_addresses,
                             int64_t max_large_counts, int64_t max_datatypes, int integers[], int64_t addresses[],
                             int64_t large_counts[], type_handle_t datatypes[])
{
    contents_t contents;
    TRY(get_contents(datatype, large_counts != NULL, &contents));
    if (contents.combiner == SIM_COMBINER_NAMED)
        return fail(SIM_ERR_TYPE, "a predefined datatype has no contents");
    TRY(check_room(integers, max_integers, contents.arrays[CONTENTS_INTEGERS].count, "integers"));
    TRY(check_room(addresses, max_addresses, contents.arrays[CONTENTS_ADDRESSES].count, "addresses"));
    TRY(check_room(large_counts, max_large_counts, contents.arrays[CONTENTS_LARGE_COUNTS].count, "large counts"));
    TRY(check_room(datatypes, max_datatypes, contents.constituent_count, "datatypes"));

    for (int64_t i = 0; i < contents.arrays[CONTENTS_INTEGERS].count; i++)
        integers[i] = contents.arrays[CONTENTS_INTEGERS].numbers[i];
    for (int64_t i = 0; i < contents.arrays[CONTENTS_ADDRESSES].count; i++)
        addresses[i] = contents.arrays[CONTENTS_ADDRESSES].numbers[i];
    for (int64_t i = 0; large_counts && i < contents.arrays[CONTENTS_LARGE_COUNTS].count; i++)
        large_counts[i] = contents.arrays[CONTENTS_LARGE_COUNTS].numbers[i];
    for (int64_t i = 0; i < contents.constituent_count; i++) {
        datatype_t *type = contents.constituents[i].type;
        datatype_retain(type);
        type->program_references += !type->predefined;
        datatypes[i] = type->object.handle;
    }
    return SIM_SUCCESS;
}

int impl_Type_get_contents(type_handle_t datatype, int max_integers, int max_addresses, int max_datatypes,
                           int integers[], int64_t addresses[], type_handle_t datatypes[])
{
    return impl_Type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes, integers, addresses, NULL,
                                    datatypes);
}
