# shellcheck shell=bash
# Completion for bash.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=../../completion/rmasim
. "$SOURCE_DIR/completion/rmasim"
touch start.xml 'a trace'

# offers LINE WORD...: exactly those, at the end of the line.
offers() {
    COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDBREAKS=$' \t\n=:'
    _rmasim
    check "\"$1\" completes to: ${*:2}" diff <(printf '%s\n' "${COMPREPLY[@]}" | sort) <(printf '%s\n' "${@:2}" | sort)
}
offers 'rmasim cal' calibrate
offers 'rmasim --v' --version
offers 'rmasim platform c' check
offers 'rmasim platform new --hosts 8 ' star fat-tree torus dragonfly
offers 'rmasim platform new fat-tree --levels ' 2 3
offers 'rmasim platform check dra' dragonfly
offers 'rmasim profile fo' fompi
offers 'rmasim run -np 4 --wall' --wall-limit
offers 'rmasim run -np ' ''
offers 'rmasim run --placement ' block round-robin random
offers 'rmasim run --compute=n' none
offers 'rmasim run --platform sta' star start.xml
offers 'rmasim run --json=sta' start.xml
offers 'rmasim run -q --set lock.prot' lock.protocol=
offers 'rmasim run -np 4 ./halo --wall' ''
offers 'rmasim replay a\ t' 'a trace'
offers 'rmasim sweep --vary np=1,2 -- ' run replay
offers 'rmasim sweep --vary np=1,2 -- run --carrier f' fiber
offers 'rmasim tolerance --of ' latency bandwidth
offers 'rmasim record --mpi op' openmpi
offers 'rmasim run -machinefile hosts --plat' --platform
offers 'rmasim replay "sta' start.xml
offers 'TMPDIR=/tmp A= rmasim cal' calibrate
