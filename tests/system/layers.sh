#!/bin/bash
# Each folder of src/ includes only those below it, as docs/architecture.md has them.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# Each paragraph is a stack, from its top down. A folder may include itself and the lines below it in its stack, but
# not its neighbours on a line. After "uses" comes all else that the stack may include: folders, or single headers.
cat >order <<'END'
cli
sweep calibrate
report/otf2
report
analysis/races
analysis
live trace/record
trace/replay
trace/format
carrier/process carrier/fiber
carrier
rma
engine
network host storage
platform/import
platform profile computation sites
command
base
uses config.h

rank/abi/*
rank/mpi/environment
rank/mpi/rma rank/mpi/io
rank/mpi/topo
rank/mpi/construct
rank/mpi/coll
rank/mpi/p2p
rank/mpi/comm
rank/mpi/datatype
rank/mpi/core rank/libc rank/fibers rank/sanitizer
rank/runtime
uses stack command base/prefetch.h base/simtime.h config.h rank/include

rank/include
uses mpi.h

stack
uses command

recorder
uses stack command base/simtime.h trace/format/entry.h trace/format/part.h mpi.h
END

# violations FOLDER: prints each include that breaks the order, and each folder that has no place in it.
violations() {
    find "$1" -type f \( -name '*.[ch]' -o -name '*.cpp' -o -name '*.def' \) -printf '%P\n' | sort | awk -v root="$1" '
        function folder_of(path) { return sub(/\/[^\/]*$/, "", path) ? path : "." }
        # "NAME/*" makes one layer of a folder and all its subfolders.
        function layer_of(folder) {
            if (folder in level) return folder
            for (; folder != "."; folder = folder_of(folder)) if ((folder "/*") in level) return folder "/*"
            return ""
        }
        function without_dots(path) {
            while (sub(/\/\.\//, "/", path) || sub(/[^\/.]+\/\.\.\//, "", path)) continue
            return path
        }
        # The path in src/ of what a file includes, or "" for a header of the system. Generated files do not exist yet.
        function resolve(file, name, quoted,    beside) {
            beside = without_dots(folder_of(file) "/" name)
            if (quoted && beside in exists) return beside
            sub(/^src\//, "", name)
            return quoted || name in exists || name == "mpi.h" ? without_dots(name) : ""
        }
        function may_include(own, header,    other) {
            other = header == "mpi.h" ? "rank/abi/*" : layer_of(folder_of(header))
            if (other == own || (stack[own], header) in uses || (stack[own], other) in uses) return 1
            # The two sources of commands stand side by side.
            if (own == "live" && other ~ /^trace\//) return 0
            return other != "" && stack[other] == stack[own] && level[other] > level[own]
        }
        NR == FNR {
            if (!NF) stacks++
            for (i = 1; i <= NF; i++)
                if ($1 != "uses") { level[$i] = NR; stack[$i] = stacks + 0 }
                else if (i > 1) uses[stacks + 0, $i]
            next
        }
        { exists[files[++count] = $0] }
        END {
            if (!count) print "there are no sources"
            for (i = 1; i <= count; i++) {
                own = layer_of(folder_of(files[i]))
                if (own == "") { print files[i] ": its folder has no place in the order"; continue }
                for (line = 1; (getline < (root "/" files[i])) > 0; line++) {
                    if (!sub(/^[ \t]*#[ \t]*include[ \t]*/, "")) continue
                    split($0, parts, /["<>]/)
                    header = resolve(files[i], parts[2], /^"/)
                    if (header != "" && !may_include(own, header)) print files[i] ":" line ": includes " header
                }
                close(root "/" files[i])
            }
        }' order -
}

in_order() {
    violations "$1" >out && [ ! -s out ]
}
check "each folder of src has a place in the order, and includes only what lies below it" in_order "$SOURCE_DIR/src"

# plant FILE INCLUDE: makes a small tree, in which that file has that include.
plant() {
    rm -rf planted
    mkdir -p planted/rma "planted/$(dirname "$1")"
    touch planted/rma/rma.h
    echo "#include $2" >"planted/$1"
}

is_caught() {
    violations planted >out && [ "$(cut -d: -f1 out)" = "$1" ]
}

while read -r file include; do
    plant "$file" "$include"
    check "the check of layers catches $include in $file" is_caught "$file"
done <<'END'
engine/planted.c "rma/rma.h"
engine/planted.h <rma/rma.h>
engine/planted.c "../rma/rma.h"
engine/planted.c "unknown/header.h"
engine/planted.c "rank/runtime/runtime.h"
platform/planted.c "profile/profile.h"
live/planted.c "trace/format/entry.h"
trace/format/planted.c "trace/replay/trace.h"
report/planted.c "report/otf2/export.h"
carrier/process/planted.c "live/live.h"
rank/mpi/core/planted.c "base/error.h"
rank/mpi/core/planted.c "rank/abi/mpich/shim.h"
rank/mpi/core/planted.c <mpi.h>
rank/mpi/p2p/planted.c "rank/mpi/rma/window.h"
rank/runtime/planted.c "rank/libc/clocks.h"
recorder/planted.c "trace/format/print.h"
recorder/planted.c "rank/runtime/runtime.h"
unknown/planted.c <stdio.h>
engine/unknown/planted.c <stdio.h>
END
