#include "rank/mpi/datatype/recipe.h"

#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>

recipe_t *recipe_new(int combiner, int64_t ingredient_count)
{
    recipe_t recipe = {.combiner = combiner,
                       .ingredients = heap_zeroed(ingredient_count, sizeof(ingredient_t)),
                       .ingredient_count = ingredient_count};
    return heap_copy(&recipe, sizeof recipe);
}

void recipe_free(recipe_t *recipe)
{
    for (int64_t i = 0; i < recipe->ingredient_count; i++)
        datatype_release(recipe->ingredients[i].type);
    for (shelf_t shelf = 0; shelf < SHELF_COUNT; shelf++)
        free(recipe->shelves[shelf].numbers);
    free(recipe->ingredients);
    free(recipe);
}

void recipe_record(recipe_t *recipe, shelf_t shelf, numbers_t numbers, int64_t count)
{
    int64_t before = recipe->shelves[shelf].count;
    int64_t *all = heap_resize(recipe->shelves[shelf].numbers, before + count, sizeof *all);
    for (int64_t i = 0; i < count; i++)
        all[before + i] = number_at(numbers, i);
    recipe->shelves[shelf].numbers = all;
    recipe->shelves[shelf].count += count;
}

void recipe_record_one(recipe_t *recipe, shelf_t shelf, int64_t number)
{
    recipe_record(recipe, shelf, NUMBERS(&number), 1);
}

/* The recipe as the program is told it: a predefined type has no ingredient. */
static int get_recipe(MPI_Datatype datatype, bool large, recipe_t *recipe_p)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    bool named = !type->recipe || type->recipe->combiner == MPI_COMBINER_NAMED;
    *recipe_p = named ? (recipe_t){.combiner = MPI_COMBINER_NAMED} : *type->recipe;
    if (type->predefined)
        recipe_p->ingredient_count = 0;
    if (!large && recipe_p->shelves[SHELF_LARGE_COUNTS].count > 0)
        return fail(MPI_ERR_TYPE, "the datatype was made with large counts, so it needs the _c form of this call");
    return MPI_SUCCESS;
}

int impl_Type_get_envelope_c(MPI_Datatype datatype, MPI_Count *integers, MPI_Count *addresses, MPI_Count *large_counts,
                             MPI_Count *datatypes, int *combiner)
{
    recipe_t recipe;
    TRY(get_recipe(datatype, true, &recipe));
    if (!integers || !addresses || !large_counts || !datatypes || !combiner)
        return fail(MPI_ERR_ARG, "a place for a result is a null pointer");
    *integers = recipe.shelves[SHELF_INTEGERS].count;
    *addresses = recipe.shelves[SHELF_ADDRESSES].count;
    *large_counts = recipe.shelves[SHELF_LARGE_COUNTS].count;
    *datatypes = recipe.ingredient_count;
    *combiner = recipe.combiner;
    return MPI_SUCCESS;
}

int impl_Type_get_envelope(MPI_Datatype datatype, int *integers, int *addresses, int *datatypes, int *combiner)
{
    recipe_t recipe;
    TRY(get_recipe(datatype, false, &recipe));
    if (!integers || !addresses || !datatypes || !combiner)
        return fail(MPI_ERR_ARG, "a place for a result is a null pointer");
    *integers = recipe.shelves[SHELF_INTEGERS].count;
    *addresses = recipe.shelves[SHELF_ADDRESSES].count;
    *datatypes = recipe.ingredient_count;
    *combiner = recipe.combiner;
    return MPI_SUCCESS;
}

static int check_room(const void *array, MPI_Count room, int64_t count, const char *what)
{
    if (count > 0 && (!array || room < count))
        return fail(MPI_ERR_ARG, "there is no room for %ld %s", count, what);
    return MPI_SUCCESS;
}

int impl_Type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                             MPI_Count max_large_counts, MPI_Count max_datatypes, int integers[], MPI_Aint addresses[],
                             MPI_Count large_counts[], MPI_Datatype datatypes[])
{
    recipe_t recipe;
    TRY(get_recipe(datatype, large_counts != NULL, &recipe));
    if (recipe.combiner == MPI_COMBINER_NAMED)
        return fail(MPI_ERR_TYPE, "a predefined datatype has no contents");
    TRY(check_room(integers, max_integers, recipe.shelves[SHELF_INTEGERS].count, "integers"));
    TRY(check_room(addresses, max_addresses, recipe.shelves[SHELF_ADDRESSES].count, "addresses"));
    TRY(check_room(large_counts, max_large_counts, recipe.shelves[SHELF_LARGE_COUNTS].count, "large counts"));
    TRY(check_room(datatypes, max_datatypes, recipe.ingredient_count, "datatypes"));

    for (int64_t i = 0; i < recipe.shelves[SHELF_INTEGERS].count; i++)
        integers[i] = recipe.shelves[SHELF_INTEGERS].numbers[i];
    for (int64_t i = 0; i < recipe.shelves[SHELF_ADDRESSES].count; i++)
        addresses[i] = recipe.shelves[SHELF_ADDRESSES].numbers[i];
    for (int64_t i = 0; large_counts && i < recipe.shelves[SHELF_LARGE_COUNTS].count; i++)
        large_counts[i] = recipe.shelves[SHELF_LARGE_COUNTS].numbers[i];
    for (int64_t i = 0; i < recipe.ingredient_count; i++) {
        datatype_t *type = recipe.ingredients[i].type;
        datatype_retain(type);
        type->program_references += !type->predefined;
        datatypes[i] = type->object.handle;
    }
    return MPI_SUCCESS;
}

int impl_Type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
                           int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[])
{
    return impl_Type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes, integers, addresses, NULL,
                                    datatypes);
}
