#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLASS_BITS = 8, RECENT_COUNT = 32 };

/* A class or code of the program's own. */
typedef struct {
    int class; /* MPI_UNDEFINED once it is deleted */
    char *text;
} added_t;

typedef struct errors {
    added_t *added;
    int added_count;
    int serial;
    struct {
        int code;
        char *detail;
    } recent[RECENT_COUNT];
} errors_t;

int error_new(int class, const char *format, ...)
{
    char detail[MAX_ERROR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    errors_t *errors = LIBRARY_PART(errors);
    int last_serial = abi_limits.last_error_code >> CLASS_BITS;
    errors->serial = last_serial ? errors->serial % last_serial + 1 : 0;
    int slot = errors->serial % RECENT_COUNT;
    free(errors->recent[slot].detail);
    errors->recent[slot].detail = heap_string(detail);
    errors->recent[slot].code = errors->serial << CLASS_BITS | abi_constant(class);
    return errors->recent[slot].code;
}

void heap_exhausted(void)
{
    runtime_abort(abi_constant(SIM_ERR_NO_MEM), "MPI_ERR_NO_MEM: the MPI library has run out of memory");
}

static added_t *find_added(int code)
{
    if (code <= abi_limits.last_error_code || code > error_last_used())
        return NULL;
    added_t *own = &library->errors->added[code - abi_limits.last_error_code - 1];
    return own->class != SIM_UNDEFINED ? own : NULL;
}

int error_class(int code)
{
    const added_t *own = find_added(code);
    if (own)
        return own->class;
    int class = code & ((1 << CLASS_BITS) - 1);
    bool known =
        code >= 0 && code <= abi_limits.last_error_code && class <= abi_limits.last_error_class && (class || !code);
    return known ? class : abi_constant(SIM_ERR_UNKNOWN);
}

/* Arrays, because pointers would be relocated at the start of every rank. */
typedef struct {
    int class;
    char name[32], meaning[44];
} explanation_t;

#define EXPLANATION(name, meaning) {SIM_ERR_##name, "MPI_ERR_" #name, meaning},
static const explanation_t explanations[] = {{SIM_SUCCESS, "MPI_SUCCESS", "no error"}, ERROR_CLASSES(EXPLANATION)};

static const explanation_t *explain(int class)
{
    for (size_t i = 0; i < sizeof explanations / sizeof *explanations; i++)
        if (abi_constant(explanations[i].class) == class)
            return &explanations[i];
    return explain(abi_constant(SIM_ERR_UNKNOWN));
}

void error_describe(int code, char text[MAX_ERROR_TEXT])
{
    const added_t *own = find_added(code);
    if (own) {
        snprintf(text, MAX_ERROR_TEXT, "%s", own->text ? own->text : "");
        return;
    }
    const errors_t *errors = LIBRARY_PART(errors);
    const explanation_t *explanation = explain(error_class(code));
    int slot = (unsigned)code >> CLASS_BITS & (RECENT_COUNT - 1);
    bool is_recent = errors->recent[slot].detail && errors->recent[slot].code == code;
    snprintf(text, MAX_ERROR_TEXT, "%s: %s", explanation->name,
             is_recent ? errors->recent[slot].detail : explanation->meaning);
}

int error_last_used(void)
{
    return abi_limits.last_error_code + LIBRARY_PART(errors)->added_count;
}

int impl_Error_class(int code, int *class)
{
    REQUIRE_POINTER(class);
    *class = error_class(code);
    return SIM_SUCCESS;
}

int impl_Error_string(int code, char *string, int *length)
{
    REQUIRE_POINTER(string);
    REQUIRE_POINTER(length);
    char text[MAX_ERROR_TEXT];
    error_describe(code, text);
    snprintf(string, abi_limits.error_string, "%s", text);
    *length = strlen(string);
    return SIM_SUCCESS;
}

static int add(int class)
{
    errors_t *errors = LIBRARY_PART(errors);
    errors->added = heap_resize(errors->added, errors->added_count + 1, sizeof *errors->added);
    errors->added[errors->added_count++] = (added_t){.class = class};
    return error_last_used();
}

int impl_Add_error_class(int *class)
{
    REQUIRE_POINTER(class);
    *class = add(error_last_used() + 1);
    return SIM_SUCCESS;
}

int impl_Add_error_code(int class, int *code)
{
    REQUIRE_POINTER(code);
    if (error_class(class) != class)
        return fail(SIM_ERR_ARG, "%d is not an error class", class);
    *code = add(class);
    return SIM_SUCCESS;
}

static int get_added(int code, added_t **own_p)
{
    *own_p = find_added(code);
    return *own_p ? SIM_SUCCESS : fail(SIM_ERR_ARG, "%d is not an error code that the program has added", code);
}

int impl_Add_error_string(int code, const char *string)
{
    added_t *own;
    REQUIRE_POINTER(string);
    TRY(get_added(code, &own));
    free(own->text);
    own->text = heap_string(string);
    return SIM_SUCCESS;
}

int impl_Delete_error_string(int code)
{
    added_t *own;
    TRY(get_added(code, &own));
    free(own->text);
    own->text = NULL;
    return SIM_SUCCESS;
}

int impl_Delete_error_code(int code)
{
    added_t *own;
    TRY(get_added(code, &own));
    free(own->text);
    *own = (added_t){.class = SIM_UNDEFINED};
    errors_t *errors = library->errors;
    while (errors->added_count > 0 && errors->added[errors->added_count - 1].class == SIM_UNDEFINED)
        errors->added_count--;
    return SIM_SUCCESS;
}

/* MPI 4.1 is stricter than the extension before it: all goes in the reverse order of its making. */

int impl_Remove_error_string(int code)
{
    added_t *own;
    TRY(get_added(code, &own));
    return own->text ? impl_Delete_error_string(code) : fail(SIM_ERR_ARG, "the error code %d has no string", code);
}

static int remove_added(int code, bool is_class)
{
    added_t *own;
    TRY(get_added(code, &own));
    if ((own->class == code) != is_class)
        return fail(SIM_ERR_ARG, "%d is %s", code, is_class ? "not an error class" : "an error class");
    if (own->text)
        return fail(SIM_ERR_ARG, "%d still has a string", code);
    const errors_t *errors = library->errors;
    for (const added_t *other = errors->added; other < errors->added + errors->added_count; other++)
        if (other != own && other->class == code)
            return fail(SIM_ERR_ARG, "the error class %d still has a code", code);
    return impl_Delete_error_code(code);
}

int impl_Remove_error_code(int code)
{
    return remove_added(code, false);
}

int impl_Remove_error_class(int class)
{
    return remove_added(class, true);
}
