# shellcheck shell=bash
# For scripts that compare a shim with the real library.

# has_values ABI COMPILER...: each constant of its values.h, up to a line that matches $LAST_LINE, has the value that
# the compiler's mpi.h gives it, and so has the size of a status.
has_values() {
    local header=$SOURCE_DIR/src/rank/abi/$1/values.h
    {
        echo 'int printf(const char *, ...); int main(void) {'
        sed -n "/^#define MPI_BOTTOM/,/${LAST_LINE:-^#endif}/p" "$header" | grep -oE '\bO?MPI_[A-Z0-9_]+\b' |
            sed 's/.*/printf("& %ld\\n", (long)(&));/'
        echo 'printf("%d", (int)sizeof(MPI_Status)); }'
    } >values.c
    cc -include "$header" values.c -o our-values && "${@:2}" -include mpi.h values.c -o their-values &&
        ./our-values >out && ./their-values | diff out -
}
