/* The functions of libc that remember something between calls, by way of their reentrant twins. */
#include "rank/fibers/self.h"

enum { RANDOM_STATE_BYTES = 128, DATE_BYTES = 128 };

typedef struct statics {
    struct random_data random;
    int32_t random_state[RANDOM_STATE_BYTES / sizeof(int32_t)];
    struct drand48_data rand48;
    char *tokens;
    struct tm time;
    char date[DATE_BYTES];
} statics_t;

static statics_t *own(void)
{
    if (!self.statics) {
        self.statics = self_checked(calloc(1, sizeof *self.statics));
        initstate_r(1, (char *)self.statics->random_state, RANDOM_STATE_BYTES, &self.statics->random);
    }
    return self.statics;
}

REPLACEMENT long random(void)
{
    int32_t value;
    random_r(&own()->random, &value);
    return value;
}

REPLACEMENT void srandom(unsigned seed)
{
    srandom_r(seed, &own()->random);
}

REPLACEMENT int rand(void)
{
    return (int)random();
}

REPLACEMENT void srand(unsigned seed)
{
    srandom(seed);
}

REPLACEMENT void srand48(long seed)
{
    srand48_r(seed, &own()->rand48);
}

REPLACEMENT unsigned short *seed48(unsigned short seed[3])
{
    seed48_r(seed, &own()->rand48);
    return own()->rand48.__old_x;
}

#define DRAW(type, name) \
    REPLACEMENT type(name)(void) \
    { \
        type value; \
        name##_r(&own()->rand48, &value); \
        return value; \
    }

DRAW(double, drand48)
DRAW(long, lrand48)
DRAW(long, mrand48)

REPLACEMENT char *strtok(char *text, const char *delimiters)
{
    return strtok_r(text, delimiters, &own()->tokens);
}

REPLACEMENT struct tm *localtime(const time_t *time)
{
    return localtime_r(time, &own()->time);
}

REPLACEMENT struct tm *gmtime(const time_t *time)
{
    return gmtime_r(time, &own()->time);
}

REPLACEMENT char *asctime(const struct tm *time)
{
    return asctime_r(time, own()->date);
}

REPLACEMENT char *ctime(const time_t *time)
{
    return asctime(localtime(time));
}
