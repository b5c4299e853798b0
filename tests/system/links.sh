# shellcheck shell=bash
# The manual's links lead to files and headings that exist, and so do the sources' mentions of its pages.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# prose PAGE: its lines outside code blocks.
prose() {
    awk '/^```/ { inside = !inside; next } !inside' "$1"
}

# anchors PAGE: those of its headings, as GitHub makes them.
anchors() {
    prose "$1" | sed -En 's/^#+ +//p' | LC_ALL=C tr '[:upper:] ' '[:lower:]-' | LC_ALL=C tr -cd 'a-z0-9_\n-'
}

# broken ORIGIN FOLDER: prints each target on standard input that does not exist in that folder.
broken() {
    local target file
    sort -u | while IFS= read -r target; do
        file=${target%%#*}
        file=$2/${file:-${1##*/}}
        [ -e "$file" ] && { [[ $target != *'#'* ]] || grep -Fqx -- "${target#*#}" <(anchors "$file"); } || echo "$1: $target"
    done
}

broken_links() {
    local page
    for page; do
        prose "$page" | grep -Eo '\]\([^)]+\)' | sed 's/^](//; s/)$//' | grep -Ev '^https?:' | broken "$page" "${page%/*}"
    done
}

# shellcheck disable=SC2016 # Markdown's backticks
printf '%s\n' '# The `--exact` run' '```' '# Comment' '[a](unseen.md)' '```' \
    '[a](#the---exact-run) [b](planted.md#comment) [c](absent.md) [d](https://example.org)' >planted.md
check "the check of links finds a missing page and a missing heading, and nothing else" \
    diff <(broken_links ./planted.md) <(printf './planted.md: %s\n' absent.md planted.md#comment)

broken_links "$SOURCE_DIR/README.md" "$SOURCE_DIR"/docs/*.md >missing
check "every link of the manual leads to a file and a heading" lacks_nothing missing

grep -rIEoh 'docs/[a-z-]+\.md(#[a-z0-9-]+)?' "$SOURCE_DIR"/{src,tests,tools,platforms,examples,docs/rmasim.1.in} |
    broken sources "$SOURCE_DIR" >missing
check "every page that a source file or a message names exists" lacks_nothing missing

for page in "$SOURCE_DIR"/docs/*.md; do
    grep -qF "(docs/${page##*/})" "$SOURCE_DIR/README.md" || echo "$page"
done >missing
check "the README links to every page" lacks_nothing missing
