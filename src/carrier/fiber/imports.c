#include "carrier/fiber/imports.h"

#include <glib.h>

/* Without the marks that plain_name takes off. Each has a space on both sides. */
static const char safe[] =
    /* Starting and ending */
    " __libc_start_main __cxa_atexit __cxa_finalize exit _exit _Exit abort __assert_fail __stack_chk_fail"
    " __errno_location __tls_get_addr __libc_single_threaded setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp"
    /* Memory */
    " malloc calloc realloc reallocarray free aligned_alloc memalign posix_memalign valloc malloc_usable_size"
    " memcpy mempcpy memmove memset memcmp __memcmpeq memchr memrchr rawmemchr memmem memccpy bcopy bzero bcmp"
    " explicit_bzero"
    /* Text and numbers */
    " strlen strnlen strcpy strncpy stpcpy stpncpy strcat strncat strlcpy strlcat strcmp strncmp strcasecmp strncasecmp"
    " strcoll strchr strrchr strchrnul index rindex strstr strcasestr strspn strcspn strpbrk strsep strtok strtok_r"
    " __strtok_r strdup __strdup strndup strerror strerror_r __xpg_strerror_r basename __xpg_basename dirname"
    " __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc isalnum isalpha isblank iscntrl isdigit isgraph islower"
    " isprint ispunct isspace isupper isxdigit tolower toupper wcslen wcscmp wmemcpy wmemcmp wmemset"
    " atoi atol atoll atof strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold"
    " abs labs llabs div ldiv lldiv ffs ffsl ffsll htonl htons ntohl ntohs"
    " ldexp ldexpf ldexpl frexp frexpf frexpl modf modff modfl scalbn scalbnf scalbnl copysign copysignf copysignl"
    " isnan isinf finite __isnan __isnanf __isnanl __isinf __isinff __isinfl __finite __signbit"
    " qsort qsort_r bsearch lfind lsearch tsearch tfind tdelete twalk tdestroy"
    /* Random numbers */
    " rand srand rand_r random srandom random_r srandom_r initstate_r drand48 lrand48 mrand48 srand48 seed48 erand48"
    " nrand48 jrand48 drand48_r lrand48_r mrand48_r srand48_r getrandom getentropy"
    /* Streams */
    " stdin stdout stderr printf fprintf sprintf snprintf asprintf vprintf vfprintf vsprintf vsnprintf vasprintf"
    " scanf fscanf sscanf vscanf vfscanf vsscanf puts fputs putchar putc _IO_putc fputc fwrite perror __overflow"
    " getchar getc _IO_getc fgetc ungetc fgets fread getline getdelim __getdelim __uflow"
    " fopen fdopen fmemopen open_memstream tmpfile fclose fflush setbuf setvbuf setlinebuf fileno feof ferror clearerr"
    " fseek fseeko ftell ftello rewind fgetpos fsetpos"
    /* Files */
    " open close read write pread pwrite lseek fsync fdatasync ftruncate isatty access stat fstat lstat __xstat"
    " __fxstat __lxstat mkdir rmdir unlink remove rename mkstemp getcwd realpath opendir readdir closedir"
    /* Time */
    " time gettimeofday clock clock_gettime clock_getres timespec_get sleep usleep nanosleep clock_nanosleep"
    " sched_yield difftime mktime timegm localtime localtime_r gmtime gmtime_r ctime ctime_r asctime asctime_r strftime"
    /* Surroundings */
    " getenv secure_getenv environ _environ __environ program_invocation_name program_invocation_short_name __progname"
    " __progname_full getopt __posix_getopt getopt_long getopt_long_only optarg optind opterr optopt"
    " getrusage sysconf getpagesize gethostname uname getuid geteuid getgid getegid"
    /* Locks of a single thread. Sharing one between ranks takes pthread_mutexattr_setpshared. */
    " pthread_mutex_init pthread_mutex_destroy pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock"
    " pthread_once pthread_self pthread_equal ";

/* Variants for newer standards, _FORTIFY_SOURCE, large files and single threads. */
static char *plain_name(const char *name)
{
    static const char *const marks[][2] = {
        {"__isoc99_", ""}, {"__isoc23_", ""}, {"__", "_chk"}, {"", "_unlocked"}, {"", "64"}};
    GString *plain = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        size_t before = strlen(marks[i][0]), after = strlen(marks[i][1]);
        if (plain->len > before + after && g_str_has_prefix(plain->str, marks[i][0]) &&
            g_str_has_suffix(plain->str, marks[i][1]))
            g_string_erase(g_string_truncate(plain, plain->len - after), 0, (gssize)before);
    }
    return g_string_free(plain, FALSE);
}

static bool is_among(const char *name, const char *names)
{
    g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);
    return strstr(names, spaced);
}

bool imports_libc_is_safe(const char *name)
{
    /* These go round the replacements of their plain twins. */
    static const char unreplaced[] = " __read_chk fflush_unlocked ";
    g_autofree char *plain = plain_name(name);
    return is_among(plain, safe) && !is_among(name, unreplaced);
}

bool imports_cxx_is_safe(const char *name)
{
    static const char *const unsafe[] = {"St6thread", "__cxa_thread_atexit", "St18condition_variable", "__future_base",
                                         "futex",     "St6locale6global",    "12current_path"};
    /* A switch does not keep the x87's exception flags. */
    static const char flag_users[] =
        " fetestexcept fegetexceptflag feenableexcept fegetenv feholdexcept fesetenv feupdateenv ";
    if (is_among(name, flag_users))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(unsafe); i++)
        if (strstr(name, unsafe[i]))
            return false;
    return true;
}

bool imports_opens_files(const char *name)
{
    g_autofree char *plain = plain_name(name);
    return is_among(plain, " fopen open tmpfile mkstemp opendir ") || strstr(name, "basic_filebuf") ||
           strstr(name, "fstream") || g_str_has_prefix(name, "MPI_File_open");
}
