/* A profile file. Each value that it sets must be printed in a form that is read again. */
#include "fuzz.h"

#include "profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char parent[] = "[lock]\nprotocol = lazy\n";
    static const char *shipped;
    if (!shipped)
        shipped = g_path_get_dirname(fuzz_file("parent.ini", parent, strlen(parent)));

    GError *error = NULL;
    profile_t profile, defaults;
    profile_init(&profile);
    defaults = profile;
    if (!fuzz_outcome(profile_load(&profile, fuzz_file("self.ini", data, size), shipped, &error), &error) ||
        !fuzz_outcome(profile_check(&profile, &error), &error))
        return 0;
    int count;
    const profile_key_t *keys = profile_keys(&count);
    for (const profile_key_t *key = keys; key < keys + count; key++) {
        g_autofree char *words = profile_words(key);
        if (!words && profile_get_number(&profile, key) == profile_get_number(&defaults, key))
            continue;
        g_autofree char *value = profile_format(&profile, key);
        g_assert(profile_set(&defaults, key->name, value, NULL));
    }
    return 0;
}
