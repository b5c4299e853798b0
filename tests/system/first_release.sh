# shellcheck shell=bash
# What the first release wrote still opens whole, and its command lines and JSON fields still work.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
unset RMASIM_LAST_OPTION_WINS
old=$SOURCE_DIR/tests/first_release
cp -r "$old"/* . && chmod -R u+w .
build halo

succeeds() {
    run "$@"
    [ "$status" -eq 0 ]
}
while read -ra words; do
    if [[ ${words[*]} = *--fold* && -n ${SANITIZERS:-} ]]; then
        skip "rmasim ${words[*]}" "--fold replaces malloc, and so does AddressSanitizer"
    else
        check "rmasim ${words[*]}" succeeds rmasim "${words[@]}"
    fi
done <"$old/commands.txt"

has_options() {
    local command option
    while IFS=: read -r command option; do
        # shellcheck disable=SC2086 # a command may have two words
        [ -f "$command.help" ] || rmasim $command --help >"$command.help"
        grep -Eq -- "^ +(-., )?${option# }[= ]" "$command.help" || { echo "# $command lacks$option" && return 1; }
    done <"$old/options.txt"
}
check "every command has its options" has_options

# Each path with its type, where all members of an array count as one.
fields() {
    jq -r 'paths(. != null) as $path | ($path | map(numbers = "[]") | join(".")) + " " + (getpath($path) | type)' "$1" | sort -u
}
# Which causes of waiting occur at a site, or on a rank, is up to the model.
comm -23 <(fields "$old/fields.json" | grep -Ev '^(sites.\[\]|per_rank)\.(waits|waited_for)\.[a-z_]+[. ]') <(fields fields.json) >lost
check "the JSON has every field, with its type" lacks_nothing lost
check "its JSON opens as a summary" prints 'predicted time 25.83 us' rmasim report "$old/fields.json"
check "its JSON can be compared with today's" succeeds rmasim compare "$old/fields.json" fields.json

has_counts() {
    # shellcheck disable=SC2016 # jq's variables
    succeeds rmasim replay --json result.json "$1" && jq -e --slurpfile old "${1%%.*}.counts.json" \
        '{ranks, operations, calls: (.calls | map(select(.call != "MPI_Wtime") | {(.call): .count}) | add)} == $old[0]' \
        result.json >/dev/null
}
for trace in halo.trace locks.trace.gz real.trace; do
    check "$trace replays all of its calls and operations" has_counts "$trace"
done

values() {
    sed -En 's/ *(#.*)?$//; /^[a-z]+\.[a-z.-]+ = /p' "$@" | sort
}
for profile in profile.ini calibration/profile.ini; do
    comm -23 <(values "$profile") <(rmasim profile "$profile" | values) >lost
    check "$profile loads with all of its values" lacks_nothing lost
done
# Lines of "KEY WORD".
choices() {
    sed -En 's/^([^ ]+) = .*\(([a-z0-9_|-]+\|[a-z0-9_-]+)\)$/\1 \2/p' "$@" |
        awk '{ count = split($2, words, "|"); for (i = 1; i <= count; i++) print $1, words[i] }' | sort
}
comm -23 <(choices profile.ini) <(rmasim profile | choices) >lost
check "every key of a profile takes the words that it took" lacks_nothing lost

printf '%s\n' 'rmasim-trace 1' 'ranks 2' '0 init' '1 init' '0 send 1 0 32768' '1 recv 0 0 32768' '0 finalize' '1 finalize' >t
run rmasim replay --platform calibration/platform.xml --profile calibration/profile.ini --json result.json t
check "a calibration predicts the table that it was fitted to" near "$(jq .simulated_seconds result.json)" 19.38e-6 3

# Lines of "ROW COLUMN VALUE".
cells() {
    awk -F, 'NR == 1 { split($0, names); next } { for (i = 1; i <= NF; i++) print NR, names[i], $i }' "$1" | sort
}
run rmasim sweep --gather sweep --csv gathered.csv
comm -23 <(cells sweep.csv) <(cells gathered.csv) >lost
check "a stored sweep gives every cell of its CSV" lacks_nothing lost
