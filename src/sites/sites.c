#include "sites/sites.h"

#include "sites/symbols.h"

#include <inttypes.h>

/* What is made of a caller. */
typedef struct {
    uint64_t key;
    verdict_t verdict;
    const call_path_t *frames; /* more than one where functions were inlined; NULL if it is left out */
} judged_t;

struct sites {
    code_patterns_t *patterns;
    verdicts_t *verdicts;
    call_paths_t *paths;
    GHashTable *files;   /* a symbols_t or NULL, by path */
    GHashTable *judged;  /* by key */
    GHashTable *numbers; /* by the hash of a path's keys. Two calls on one line are two sites, as loops need */
    GPtrArray *all;      /* of call_path_t, by number */
};

static void close_file(void *symbols)
{
    if (symbols)
        symbols_close(symbols);
}

sites_t *sites_new(code_patterns_t *patterns, verdicts_t *verdicts)
{
    sites_t *sites = g_new(sites_t, 1);
    *sites = (sites_t){.patterns = patterns,
                       .verdicts = verdicts,
                       .paths = call_paths_new(),
                       .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_file),
                       .judged = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                       .numbers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                       .all = g_ptr_array_new()};
    g_ptr_array_add(sites->all, NULL);
    return sites;
}

void sites_free(sites_t *sites)
{
    g_ptr_array_unref(sites->all);
    g_hash_table_unref(sites->numbers);
    g_hash_table_unref(sites->judged);
    g_hash_table_unref(sites->files);
    call_paths_free(sites->paths);
    g_free(sites);
}

static symbols_t *symbols_of(sites_t *sites, const caller_t *caller)
{
    void *symbols = NULL;
    if (caller->kind != CALLER_IN_SCRIPT && !g_hash_table_lookup_extended(sites->files, caller->file, NULL, &symbols))
        g_hash_table_insert(sites->files, g_strdup(caller->file), symbols = symbols_open(caller->file));
    return symbols;
}

static file_role_t role_of(sites_t *sites, const caller_t *caller)
{
    file_role_t role = ownership_of_file(caller);
    if (role == FILE_IS_SHOWN && caller->kind == CALLER_IN_SHARED_LIBRARY) {
        const symbols_t *symbols = symbols_of(sites, caller);
        role = symbols && symbols_use_pmpi(symbols) ? FILE_IS_HIDDEN : role;
    }
    /* Python has frames of its own making, at no line. */
    if (caller->kind == CALLER_IN_SCRIPT && !caller->position)
        return FILE_IS_HIDDEN;
    return role == FILE_IS_HIDDEN && ownership_claims_file(sites->patterns, caller) ? FILE_IS_SHOWN : role;
}

static void clear_scope(void *argument)
{
    scope_t *scope = argument;
    g_free(scope->function);
    g_free(scope->source);
}

static GArray *find_scopes(symbols_t *symbols, const caller_t *caller)
{
    GArray *scopes = g_array_new(FALSE, TRUE, sizeof(scope_t));
    g_array_set_clear_func(scopes, clear_scope);
    if (symbols)
        symbols_find_scopes(symbols, caller->position, scopes);
    else
        g_array_set_size(scopes, 1);
    if (caller->kind == CALLER_IN_SCRIPT)
        g_array_index(scopes, scope_t, 0) =
            (scope_t){g_strdup(caller->function), g_strdup(caller->file), (int)caller->position};
    return scopes;
}

static char *name_place(const symbols_t *symbols, const caller_t *caller, const scope_t *scope)
{
    g_autofree char *base = g_filename_display_basename(scope->source ? scope->source : caller->file);
    if (scope->source)
        return g_strdup_printf("%s:%d", base, scope->line);
    uint64_t offset;
    const char *symbol = symbols ? symbols_find_symbol(symbols, caller->position, &offset) : NULL;
    return g_strdup_printf("%s+%#" PRIx64, symbol ? symbol : base, symbol ? offset : caller->position);
}

static void add_frames(sites_t *sites, const caller_t *caller, judged_t *judged)
{
    symbols_t *symbols = symbols_of(sites, caller);
    g_autoptr(GArray) scopes = find_scopes(symbols, caller);
    g_autofree frame_t *frames = g_new(frame_t, scopes->len);
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    bool main_has_lines = symbols && symbols_main_has_lines(symbols);
    owner_t owner = OWNER_LIBRARY;
    for (guint i = 0; i < scopes->len && owner != OWNER_USER; i++) {
        const scope_t *scope = &g_array_index(scopes, scope_t, i);
        char *place = name_place(symbols, caller, scope);
        g_ptr_array_add(places, place);
        frames[i] = (frame_t){scope->function, scope->source ? place : NULL, scope->source ? NULL : place, false};
        owner = ownership_of_frame(sites->patterns, &(evidence_t){caller, &frames[i], scope->source, main_has_lines});
        frames[i].is_user = owner != OWNER_LIBRARY;
    }
    judged->frames = call_paths_add(sites->paths, frames, (int)places->len);
    judged->verdict = owner == OWNER_USER ? VERDICT_ENDS : owner == OWNER_UNKNOWN ? VERDICT_UNNAMED : VERDICT_GOES_ON;
}

static const judged_t *judge(sites_t *sites, const caller_t *caller)
{
    uint64_t key = caller_key(caller);
    judged_t *judged = g_hash_table_lookup(sites->judged, &key);
    if (judged)
        return judged;
    file_role_t role = role_of(sites, caller);
    judged = g_new(judged_t, 1);
    *judged = (judged_t){key, role == FILE_ENDS_PATHS ? VERDICT_ENDS : VERDICT_GOES_ON, NULL};
    if (role == FILE_IS_SHOWN)
        add_frames(sites, caller, judged);
    g_hash_table_add(sites->judged, judged);
    if (sites->verdicts)
        verdicts_add(sites->verdicts, key, judged->verdict);
    return judged;
}

static unsigned add_site(sites_t *sites, uint64_t hash, const call_path_t *const *pieces, int count)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(frame_t));
    for (int i = 0; i < count; i++)
        g_array_append_vals(frames, pieces[i]->frames, pieces[i]->count);
    g_hash_table_insert(sites->numbers, g_memdup2(&hash, sizeof hash), GUINT_TO_POINTER(sites->all->len));
    g_ptr_array_add(sites->all, (void *)call_paths_add(sites->paths, (frame_t *)frames->data, (int)frames->len));
    return sites->all->len - 1;
}

static unsigned number_callers(sites_t *sites, const caller_t *callers, int count)
{
    const call_path_t *pieces[MAX_CALLERS];
    int piece_count = 0, unnamed = 0;
    uint64_t hash = 0;
    for (int i = 0; i < count; i++) {
        const judged_t *judged = judge(sites, &callers[i]);
        if (judged->frames) {
            pieces[piece_count++] = judged->frames;
            hash = callers_mix(hash, judged->key);
        }
        if (verdict_ends_path(judged->verdict, &unnamed))
            break;
    }
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(sites->numbers, &hash));
    return number || !piece_count ? number : add_site(sites, hash, pieces, piece_count);
}

bool sites_add(sites_t *sites, const char *list, size_t bytes, unsigned *number_p)
{
    caller_t callers[MAX_CALLERS];
    int count = list ? callers_decode(list, bytes, callers) : 0;
    *number_p = number_callers(sites, callers, count);
    return count > 0;
}

unsigned sites_number(sites_t *sites, const char *file, uint64_t address)
{
    return number_callers(sites, &(caller_t){CALLER_IN_PROGRAM, file, "", address}, 1);
}

const call_path_t *sites_path(const sites_t *sites, unsigned number)
{
    return number < sites->all->len ? sites->all->pdata[number] : NULL;
}

const char *sites_name(const sites_t *sites, unsigned number)
{
    return call_path_place(sites_path(sites, number));
}
