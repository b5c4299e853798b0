# shellcheck shell=bash
# The man page has all that --help says.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
sed 's/\\-/-/g; s/\\(aq/'"'"'/g; s/\\(ga/`/g; s/\\e/\\/g' "$BUILD_DIR/rmasim.1" >page

# has SUBCOMMAND...: its section has each option and example of its help, and there is an example.
has() {
    local wanted
    rmasim "$@" --help >help.txt && grep -A 1 '^Examples:' help.txt | grep -q '^  ' || return
    awk -v title=".SS rmasim $*" '/^\.S[SH]/ { inside = $0 == title } inside' page >section
    while IFS= read -r wanted; do
        grep -qF -- "$wanted" section || { echo "# it lacks $wanted" && return 1; }
    done < <(sed -En '/--help /d; s/^  (-., )?(--[^ ]+) .*/\2/p; /^Examples:/,$s/^ +//p' help.txt)
}

for subcommand in $(rmasim --help | awk '/^Subcommands:/, /^$/ { if (/^  /) print $1 }'); do
    if [ "$subcommand" = platform ]; then
        check "the man page has the options and examples of platform new" has platform new
        check "the man page has the options and examples of platform import" has platform import
        check "the man page has the options and examples of platform check" has platform check
    else
        check "the man page has the options and examples of $subcommand" has "$subcommand"
    fi
done
check "the man page has the version" grep -qF "\"$(rmasim --version)\"" page
