#include "report/saved.h"

#include "base/lines.h"
#include "report/document.h"

static const char shape_text[] = {
#include "src/report/shape.json.inc"
};

/* The way from the document down to a value: a key, or an index if that is NULL. */
typedef struct step {
    const struct step *before;
    const char *key;
    size_t index;
} step_into_t;

typedef struct {
    const char *path;
    const GString *text;
    const json_t *shapes;
    double ranks;
} checker_t;

/* Every line keeps its number. */
static GString *read_text(const char *path, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return NULL;
    lines_keep_comments(lines);
    g_autoptr(GString) text = g_string_new(NULL);
    GError *failure = NULL;
    int number = 1;
    for (const char *line; (line = lines_next(lines, &failure));) {
        for (; number < lines_number(lines); number++)
            g_string_append_c(text, '\n');
        g_string_append(text, line);
    }
    if (!failure)
        return g_steal_pointer(&text);
    g_propagate_error(error, failure);
    return NULL;
}

static const char *skip_punctuation(const char *at)
{
    return at + strspn(at, " \t\r\n,:");
}

/* Returns what follows the value. */
static const char *read_value(const checker_t *checker, const char *at, json_t **value_p)
{
    json_error_t end;
    *value_p =
        json_loadb(at, checker->text->str + checker->text->len - at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &end);
    return skip_punctuation(at + end.position);
}

/* Jansson keeps no positions, so the text is read again as far as the value. */
static const char *locate(const checker_t *checker, const step_into_t *step)
{
    if (!step)
        return skip_punctuation(checker->text->str);
    const char *at = skip_punctuation(locate(checker, step->before) + 1);
    for (size_t index = 0;; index++) {
        g_autoptr(json_t) key = NULL, value = NULL;
        if (step->key)
            at = read_value(checker, at, &key);
        if (step->key ? g_strcmp0(json_string_value(key), step->key) == 0 : index == step->index)
            return at;
        at = read_value(checker, at, &value);
        if (!value)
            return at;
    }
}

static void append_name(GString *name, const step_into_t *step)
{
    if (step->before)
        append_name(name, step->before);
    g_autofree char *key = step->key ? g_strescape(step->key, NULL) : NULL;
    if (key)
        g_string_append_printf(name, "%s%s", step->before ? "." : "", key);
    else
        g_string_append_printf(name, "[%zu]", step->index);
}

static bool refuse_value(const checker_t *checker, const step_into_t *step, const char *fault, const char *detail,
                         GError **error)
{
    int line = 1;
    for (const char *at = checker->text->str, *end = locate(checker, step); at < end; at++)
        line += *at == '\n';
    g_autoptr(GString) name = g_string_new(step ? "" : "the report");
    if (step)
        append_name(name, step);
    return refuse(error, "%s:%d: %s %s %s", checker->path, line, name->str, fault, detail);
}

/* What a value of that kind must be, if this one is not; or NULL. */
static const char *find_mismatch(const checker_t *checker, const char *kind, const json_t *value)
{
    double number = json_number_value(value);
    bool is_amount = json_is_number(value) && number >= 0 && number < 1e30;
    bool is_whole = is_amount && number <= G_MAXINT && number == (int)number;
    if (g_str_equal(kind, "text"))
        return json_is_string(value) ? NULL : "a string";
    if (g_str_equal(kind, "flag"))
        return json_is_boolean(value) ? NULL : "true or false";
    if (g_str_equal(kind, "number"))
        return json_is_number(value) ? NULL : "a number";
    if (g_str_equal(kind, "count"))
        return is_whole && number > 0 ? NULL : "a whole number above 0";
    if (g_str_equal(kind, "rank"))
        return is_whole && number < checker->ranks ? NULL : "one of the ranks";
    return is_amount ? NULL : "a number of 0 or more";
}

static bool check_value(const checker_t *checker, json_t *shape, json_t *value, const step_into_t *step,
                        GError **error);

static bool check_object(const checker_t *checker, json_t *shape, json_t *object, const step_into_t *step,
                         GError **error)
{
    const char *key;
    json_t *inner, *of_any = json_object_get(shape, "*");
    if (!json_is_object(object))
        return refuse_value(checker, step, "is not", "an object", error);
    json_object_foreach(of_any ? object : shape, key, inner)
    {
        bool is_optional = !of_any && *key == '?';
        json_t *value = json_object_get(object, key + is_optional);
        if (is_optional && (!value || json_is_null(value)))
            continue;
        if (!value)
            return refuse_value(checker, step, "lacks the field", key, error);
        if (!check_value(checker, of_any ? of_any : inner, value, &(step_into_t){step, key + is_optional, 0}, error))
            return false;
    }
    return true;
}

static bool check_array(const checker_t *checker, json_t *shape, json_t *array, const step_into_t *step, GError **error)
{
    size_t count = json_array_size(array), shapes = json_array_size(shape);
    if (!json_is_array(array))
        return refuse_value(checker, step, "is not", "an array", error);
    if (shapes > 1 && count < shapes)
        return refuse_value(checker, step, "has", "too few elements", error);
    for (size_t i = 0; i < (shapes > 1 ? shapes : count); i++)
        if (!check_value(checker, json_array_get(shape, shapes > 1 ? i : 0), json_array_get(array, i),
                         &(step_into_t){step, NULL, i}, error))
            return false;
    return true;
}

static bool check_value(const checker_t *checker, json_t *shape, json_t *value, const step_into_t *step, GError **error)
{
    if (json_is_object(shape))
        return check_object(checker, shape, value, step, error);
    if (json_is_array(shape))
        return check_array(checker, shape, value, step, error);
    json_t *named = json_object_get(checker->shapes, json_string_value(shape));
    if (named)
        return check_value(checker, named, value, step, error);
    const char *expected = find_mismatch(checker, json_string_value(shape), value);
    return !expected || refuse_value(checker, step, "is not", expected, error);
}

static bool check_document(const char *path, const GString *text, json_t *document, GError **error)
{
    g_autoptr(json_t) shapes = json_loads(shape_text, 0, NULL);
    const checker_t checker = {path, text, shapes, field_number(document, "ranks")};
    if (field(document, "points") || field(document, "token"))
        return refuse(error, "%s:1: it belongs to a sweep, whose folder has each run's report as ID.report.json", path);
    if (!field(document, "format") || field(document, "a"))
        return refuse(error, "%s:1: it is not what --json writes for a run or a replay", path);
    if (field_number(document, "format") > DOCUMENT_FORMAT)
        return refuse_value(&checker, &(step_into_t){.key = "format"}, "needs", "a later release of rmasim", error);
    return check_value(&checker, json_object_get(shapes, "report"), document, NULL, error) &&
           (field(document, "partial") ||
            check_value(&checker, json_object_get(shapes, "whole"), document, NULL, error));
}

json_t *saved_read(const char *path, GError **error)
{
    g_autoptr(GString) text = read_text(path, error);
    if (!text)
        return NULL;
    json_error_t fault;
    g_autoptr(json_t) document = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &fault);
    if (document)
        return check_document(path, text, document, error) ? g_steal_pointer(&document) : NULL;
    g_autofree char *cause = g_strescape(fault.text, "\"\\");
    const char *hint = !text->len                                                     ? "the file is empty"
                       : json_error_code(&fault) == json_error_premature_end_of_input ? "the JSON is cut short"
                                                                                      : "it is not valid JSON";
    (void)refuse(error, "%s:%d: %s: %s", path, MAX(1, fault.line), hint, cause);
    return NULL;
}
