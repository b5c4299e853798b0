# shellcheck shell=bash
# What a sweep runs, and the numbers that it gives.
# shellcheck source=sweep_lib.sh
. "$(dirname "$0")/sweep_lib.sh"
build naps

check "3 x 3 points give the numbers of nine single runs" nine_points_agree -j2

# 120 or 240 us over 1, 2 and 4 ranks, and 120 us more for the second: the varied np overrides the command's.
echo 120 >deck-240
run rmasim sweep --dir crossed --vary us=120,240 --vary np=1,2,4 --csv s.csv -- run -np 7 "${exact[@]}" ./naps '{us}'
check "varied keys are crossed, the last fastest" \
    same "$(column us s.csv), $(column np s.csv)" "120 120 120 240 240 240, 1 2 4 1 2 4"
check "varied values reach options and arguments" \
    same "$(column simulated_seconds s.csv)" "0.00012 6e-05 3e-05 0.00036 0.00018 9e-05"
check "speed-up is over the first np" same "$(column speedup s.csv), $(column efficiency s.csv)" "1 2 4 1 2 4, 1 1 1 1 1 1"
check "a sweep's table has the time, the speed-up and the efficiency" grep -Eq '^240 +4 +90 us +4\.00 +100 %$' out
run rmasim sweep --gather crossed --compare us --csv s.csv
check "--compare chooses the baseline, and equal ranks have no efficiency" \
    same "$(column speedup s.csv | cut -d ' ' -f 3,4),$(column efficiency s.csv)" "1 0.333333333333333,     "

# 100 us on 1 rank, and 800 / 4 = 200 us on 4: half the efficiency, and twice the work in a second.
run rmasim sweep --vary np=1,4 --with us=100,800 --weak --csv w.csv -- run "${exact[@]}" ./naps '{us}'
check "--with pairs values, and --weak gives the efficiency of weak scaling" \
    same "$(column speedup w.csv), $(column efficiency w.csv)" "1 2, 1 0.5"

# 10, 11 and 12 us: the mean is 11 and the sample's standard deviation 1.
run rmasim sweep --repeat 3 --csv r.csv -- run -np 1 --seed 10 "${exact[@]}" ./naps '{seed}'
check "repeats start at --seed, and give the mean" near "$(column simulated_seconds r.csv)" 11e-6 1e-6
check "repeats give the standard deviation" near "$(column stddev_seconds r.csv)" 1e-6 1e-6
check "repeats give the least and the greatest time" \
    same "$(column runs r.csv) $(column min_seconds r.csv) $(column max_seconds r.csv)" "3 1e-05 1.2e-05"
build locks
run rmasim sweep --vary placement=block,random --repeat 3 --csv p.csv -- run -np 32 --platform fat-tree --compute none ./locks 2
check "seeds move a random placement, and no other" \
    awk -v spread="$(column stddev_seconds p.csv)" 'BEGIN { split(spread, of); exit !(of[1] == 0 && of[2] > 1e-9) }'

# shellcheck disable=SC2016
awkward='=a\, "b" $(touch made) {app}'
run rmasim sweep --dir 'w é' --vary "app=./naps 5 'x y',./naps 6" --with "word=$awkward,-1" --csv t.csv \
    -- run -np 1 "${exact[@]}" '{app...}' '{word}' '{other}'
check "varied values stay text in the command" grep -qF "[x y][${awkward/\\/}][{other}]" 'w é'/*.log
check "varied values stay text in a spreadsheet" grep -qF "./naps 5 'x y',\"'=a, \"\"b\"\" " t.csv
check "a negative value stays a number in a spreadsheet" grep -q '^./naps 6,-1,6e-06,' t.csv
check "CSV can go to a pipe alone" same "$(rmasim sweep --gather 'w é' --csv /dev/stdout | wc -l)" 3

# This folder was written in format 1, and must not be changed. Its times are 8 and 10 s, 2 and 4 s, and a failure.
run rmasim sweep --gather "$SOURCE_DIR/tests/sweeps/format-1" --csv old.csv
check "a stored sweep of format 1 opens" \
    same "$status $(column simulated_seconds old.csv) $(column efficiency old.csv) $(column status old.csv)" \
    "124 9 3  1 0.75  ok ok failed"
check "a stored sweep of format 1 shows its caveats" grep -q 'np=1, seed=1 and 3 more: A caveat' err
cp -r "$SOURCE_DIR/tests/sweeps/format-1" later && chmod -R u+w later
sed -i 's/"format": 1/"format": 2/' later/sweep.json
check "a stored sweep of a later format is refused" \
    fails 125 'sweep.json: format 2 needs a later release' rmasim sweep --gather later
head -n 3 "$SOURCE_DIR/tests/sweeps/format-1/sweep.json" >later/sweep.json
check "a damaged stored sweep is refused, with its line" fails 125 'sweep.json:4: ' rmasim sweep --gather later

refuses() {
    local pattern=$1
    shift
    : >started
    check "refused: $pattern" fails 125 "$pattern" rmasim sweep "$@"
    [ ! -s started ] || check "nothing runs in a sweep that is refused: $pattern" false
}
command=(-- run -np 1 ./naps 1)
refuses 'nothing is varied' "${command[@]}"
refuses 'expected KEY=VALUE' --vary np "${command[@]}"
refuses 'np is already varied' --vary np=1 --vary np=2 "${command[@]}"
refuses 'the value "1" twice' --vary np=1,1 "${command[@]}"
refuses 'np has 2 values, and ppn has 1' --vary np=1,2 --with ppn=1 "${command[@]}"
refuses 'no --vary before it' --with np=1 "${command[@]}"
refuses 'sise would change nothing' --vary sise=1,2 "${command[@]}" '{size}'
refuses 'ranks is a column of the results' --vary ranks=1,2 "${command[@]}" '{ranks}'
refuses 'must be a word of its own' --vary a=1 "${command[@]}" 'x{a...}'
refuses 'check its quotes' --vary "a='" "${command[@]}" '{a...}'
refuses 'np=x: -np: "x" is not a whole number' --vary np=1,x "${command[@]}"
refuses 'lock.cost=2: .*no unit' --vary lock.cost=1us,2 "${command[@]}"
refuses 'seed is already varied' --vary seed=1,2 --repeat 2 "${command[@]}"
refuses 'ppn is not varied' --vary np=1 --compare ppn "${command[@]}"
refuses 'more runs than the limit' --vary "np=$(seq -s, 1000)" --vary "ppn=$(seq -s, 1000)" "${command[@]}"
refuses 'cannot write missing/a.csv' --vary np=1 --csv missing/a.csv "${command[@]}"
refuses 'naps is in the command' --vary np=1 --csv naps "${command[@]}"
refuses 'the same --html' --vary np=1 -- run --html a.html ./naps 1
refuses 'ends with .-- run' --vary np=1 -- ./naps 1
