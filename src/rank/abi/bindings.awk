# Writes code from the table of calls, whose notation is explained at the top of command/calls.def.
#
#   awk -v part=header -f bindings.awk calls.def                  declares each impl_X
#   awk -v part=shim -f bindings.awk calls.def mpi.i HEADERS symbols.def     defines PMPI_X, and MPI_X as its weak alias
#
# Every shim has each function of the table and of MPI 4.0, whose signatures are the same in all ABIs. They come from
# mpi.i, which is MPICH's preprocessed mpi.h. The headers are searched for own_X. A shim converts by what
# rank/abi/shim.h defines for each kind. An ABI's symbols.def says how else its functions differ:
#
#   EXTENSIONS(X...)    MPIX_X is the table's X
#   REFUSED(NAME...)    these exist, and fail by name
#   OMITTED(PATTERN)    it has no function whose name matches

BEGIN {
    SHORT_ARRAY = 16 # is converted on the stack
    count = split("COMM GROUP TYPE OP INFO WINDOW REQUEST MESSAGE ERRHANDLER KEYVAL FILE SESSION", words, " ")
    for (w = 1; w <= count; w++) {
        is_handle[words[w]] = 1
        core_type[words[w]] = tolower(words[w]) "_handle_t"
    }
    count = split("COMM Comm GROUP Group TYPE Datatype OP Op INFO Info WINDOW Win REQUEST Request MESSAGE Message " \
                  "ERRHANDLER Errhandler FILE File SESSION Session STATUS Status", words, " ")
    for (w = 1; w < count; w += 2)
        abi_type[words[w]] = "MPI_" words[w + 1]
    core_type["STATUS"] = "status_t"
    core_type["ASSERTIONS"] = "assertions_t"
    core_type["AMODE"] = "amode_t"
    core_type["DISPLACEMENT"] = "int64_t"
    core_type["CALLBACK"] = "function_t *"
    core_type["LARGE_NUMBER"] = "int64_t"
    core_type["BUFFER"] = "void *"
    core_type["WEIGHTS"] = "int *"
}

function die(message) {
    print "bindings.awk: " message | "cat >&2"
    failed = 1
    exit 1
}

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# Splits at the commas that are in no parentheses. Returns how many fields there are.
function split_fields(text, fields,    count, depth, i, letter) {
    fields[count = 1] = ""
    for (i = 1; i <= length(text); i++) {
        letter = substr(text, i, 1)
        depth += (letter == "(") - (letter == ")")
        if (letter == "," && depth == 0)
            fields[++count] = ""
        else
            fields[count] = fields[count] letter
    }
    for (i = 1; i <= count; i++)
        fields[i] = trim(fields[i])
    return count
}

# Sets impl_type. For one that needs converting: kind, and if it points to those, access and extent.
function read_parameter(call, i, text,    word, count) {
    impl_type[call, i] = text
    if (text !~ /[A-Z]/)
        return
    if (match(text, /\[.*\]$/)) {
        extent[call, i] = substr(text, RSTART + 1, RLENGTH - 2)
        text = substr(text, 1, RSTART - 1)
    }
    count = split(text, word, " ")
    kind[call, i] = word[count]
    if (count > 1 && word[count] != "BUFFER" && word[count] != "WEIGHTS")
        access[call, i] = word[1]
    impl_type[call, i] = (word[1] == "const" ? "const " : "") type_of(word[count]) ((call, i) in access ? " *" : "")
}

function type_of(of_kind) {
    return of_kind in core_type ? core_type[of_kind] : "int"
}

function read_difference(word, field, count,    i) {
    if (word == "OMITTED")
        omitted = field[1]
    for (i = 1; i <= count && word == "EXTENSIONS"; i++)
        extensions[++extension_count] = field[i]
    for (i = 1; i <= count && word == "REFUSED"; i++)
        refusals[++refusal_count] = field[i]
}

function read_entry(text,    field, count, call, i) {
    count = split_fields(substr(text, index(text, "(") + 1, length(text) - index(text, "(") - 1), field)
    call = field[1]
    if (text !~ /^(CALL|ALIAS)/)
        return read_difference(substr(text, 1, index(text, "(") - 1), field, count)
    entries[++entry_count] = call
    if (call in implemented_by)
        die(FILENAME ":" FNR ": " call " is listed twice")
    implemented_by[call] = text ~ /^ALIAS/ ? field[2] : call
    if (text ~ /^ALIAS/)
        return
    calls[++call_count] = call
    traits[call] = field[2]
    impl_arity[call] = count - 2
    for (i = 3; i <= count; i++)
        read_parameter(call, i - 2, field[i])
}

function returned_by(call) {
    return match(traits[call], /RETURNS\([^)]*/) ? substr(traits[call], RSTART + 8, RLENGTH - 8) : "int"
}

function declare(call,    list, i) {
    for (i = 1; i <= impl_arity[call]; i++)
        list = list (i > 1 ? ", " : "") impl_type[call, i]
    printf "%s impl_%s(%s);\n", returned_by(call), call, list == "" ? "void" : list
}

# Sets result, parameters and arity for a function of mpi.h, and type and variable for each of its parameters.
function read_prototype(text,    word, name, list, count, i, dimensions) {
    gsub(/[ \t]+/, " ", text)
    gsub(/__attribute__ ?\(\([a-z_]+\("[^"]*"\)\)\)/, "", text)
    # Not every ABI has these types, and nothing here looks into them.
    gsub(/MPI_[A-Za-z_]+_(function|function_c|fn) /, "function_t ", text)
    gsub(/ MPI_T_(cb_safety|source_order) /, " int ", text)
    gsub(/MPI_T_(enum|cvar_handle|pvar_handle|pvar_session|event_registration|event_instance) /, "tool_handle_t ", text)
    text = trim(text)
    if (text !~ /^[A-Za-z_0-9]+ MPI_[A-Za-z0-9_]+ ?\(/ || text ~ /^typedef/)
        return
    split(text, word, /[ (]/)
    name = word[2]
    if (name in result || name ~ /_(c2f|f2c|toint|fromint)$/ && name !~ /Status/)
        return
    functions[++function_count] = name
    result[name] = word[1]
    sub(/^[^(]*\(/, "", text)
    sub(/\).*/, "", text)
    parameters[name] = text
    arity[name] = 0
    count = split_fields(text, list)
    for (i = 1; i <= count && list[i] != "void" && list[i] != "..."; i++) {
        dimensions = match(list[i], /\[.*/) ? substr(list[i], RSTART) : ""
        sub(/ ?\[.*/, "", list[i])
        match(list[i], /[A-Za-z0-9_]+$/)
        variable[name, i] = substr(list[i], RSTART)
        type[name, i] = trim(substr(list[i], 1, RSTART - 1)) dimensions
        arity[name] = i
    }
}

# For a function that mpi.h lacks.
function make_prototype(name, call,    i, list, of_type) {
    for (i = 1; i <= impl_arity[call]; i++) {
        of_type = impl_type[call, i]
        if ((call, i) in kind && (kind[call, i] in abi_type || kind[call, i] == "KEYVAL"))
            sub(/[a-z]+(_handle)?_t/, kind[call, i] in abi_type ? abi_type[kind[call, i]] : "int", of_type)
        list = list (i > 1 ? ", " : "") of_type " given" i
    }
    read_prototype(returned_by(call) " " name "(" (list == "" ? "void" : list) ")")
}

function machine_type(text) {
    sub(/MPI_Aint/, "MPI_Count", text)
    return text
}

function only_widens(narrow, wide,    i, from, to) {
    if (arity[narrow] != arity[wide])
        return 0
    for (i = 1; i <= arity[narrow]; i++) {
        from = machine_type(type[narrow, i])
        to = machine_type(type[wide, i])
        if (from != to && !(from == "int" && to == "MPI_Count"))
            return 0
    }
    return 1
}

# The function's entry in the table, or "".
function entry_of(name,    call) {
    call = substr(name, index(name, "_") + 1)
    if (call in implemented_by)
        return call
    return sub(/_c$/, "", call) && (call in implemented_by) && only_widens("MPI_" call, name) ? call : ""
}

# The handle whose error handler hears of a failure.
function culprit(name,    i, first) {
    first = variable[name, 1]
    if (name ~ /^MPI_(File_open|File_delete|Register_datarep(_c)?)$/)
        return "HANDLE_NO_FILE"
    if (name == "MPI_File_close")
        return first " ? file_culprit(file_to_core(*" first ")) : HANDLE_NO_FILE"
    if (type[name, 1] == "MPI_File")
        return "file_culprit(file_to_core(" first "))"
    if (type[name, 1] == "MPI_Session")
        return "session_to_core(" first ")"
    for (i = 1; i <= arity[name]; i++)
        if (type[name, i] == "MPI_Win" || type[name, i] == "MPI_Comm")
            return (type[name, i] == "MPI_Win" ? "window" : "comm") "_to_core(" variable[name, i] ")"
    if (name !~ /^MPI_(Win|Comm)_(free|disconnect)$/)
        return "HANDLE_NULL"
    return first " ? " (name ~ /Win/ ? "window" : "comm") "_to_core(*" first ") : HANDLE_NULL"
}

function convert_value(name, call, i,    given) {
    given = variable[name, i]
    if ((call, i) in kind)
        return (kind[call, i] == "CALLBACK" ? "(function_t *)" : tolower(kind[call, i]) "_to_core") "(" given ")"
    # A handle that is an int would pass for any integer.
    if (type[name, i] ~ /MPI_/ && type[name, i] !~ /MPI_(Count|Aint|Offset)/)
        die(call "'s parameter " i " is " type[name, i] ", but has no kind")
    # MPI_Count and MPI_Offset are long long in some ABIs.
    return type[name, i] ~ /MPI_(Count|Offset) ?[*[]/ ? "(" impl_type[call, i] ")" given : given
}

function for_each(i, statement) {
    return sprintf("    for (int64_t i = 0; i < length%d; i++)\n        %s;\n", i, statement)
}

# Writes the code that gives argI a converted copy of what the parameter points to. Returns the code for after the call.
function convert_pointer(name, call, i,    of_kind, way, given, own, theirs, ours, count, ignored, room, load, store) {
    of_kind = kind[call, i]
    way = access[call, i]
    given = variable[name, i]
    own = "arg" i
    theirs = given "[i]"
    ours = own "[i]"
    count = (call, i) in extent ? extent[call, i] : 1
    sub(/^[a-z_]+\(/, "core.&", count)
    if (of_kind == "STATUS")
        ignored = given " == " (count == 1 ? "MPI_STATUS_IGNORE" : "MPI_STATUSES_IGNORE")
    printf "    int64_t length%d = !%s%s ? 0 : %s;\n", i, given, ignored == "" ? "" : " || " ignored, count

    load = tolower(of_kind) "_to_core(" (of_kind == "STATUS" ? "&" : "") theirs ")"
    if (of_kind == "STATUS") {
        load = way == "out" ? "(status_t){0}" : load
        store = "status_to_abi(&" ours ", &" theirs ")"
    } else if (of_kind in is_handle) {
        load = way == "out" ? "HANDLE_UNSET" : load
        store = "if (" ours (way == "out" ? " != HANDLE_UNSET) " : " == HANDLE_NULL) ")
        store = store theirs " = " tolower(of_kind) "_to_abi(" ours ")"
    } else if (way == "out") {
        # Constants all differ, so the call may store into the program's own integers.
        printf "    %s%s = (%s)%s;\n", impl_type[call, i], own, impl_type[call, i], given
        return for_each(i, "if (is_constant(" theirs ")) " theirs " = abi_constant(" theirs ")")
    }

    room = count == 1 ? 1 : SHORT_ARRAY
    # Compilers warn of an empty array that is unset and passed as const.
    printf "    %s room%d[%d]%s;\n", type_of(of_kind), i, room, way == "const" ? " = {0}" : ""
    printf "    %s *%s = %s ? room%d : NULL;\n", type_of(of_kind), own, given, i
    if (of_kind == "STATUS")
        printf "    if (%s)\n        %s = SIM_STATUS_IGNORE;\n", ignored, own
    if (room > 1)
        printf "    if (length%d > %d)\n        %s = core.heap_resize(NULL, length%d, sizeof *%s);\n", i, room, own, i, own
    printf "%s", for_each(i, ours " = " load)
    store = way == "const" ? "" : for_each(i, store)
    return store (room > 1 ? sprintf("    if (length%d > %d)\n        free(%s);\n", i, room, own) : "")
}

function write_converted_call(name, call,    i, list, after) {
    if (traits[call] ~ /IN_SHIM/)
        die("the ABI declares no own_" call)
    if (arity[name] != impl_arity[call])
        die(name " has " arity[name] " parameters, and " call " " impl_arity[call])
    for (i = 1; i <= arity[name]; i++) {
        list = list (i > 1 ? ", " : "") "arg" i
        if (!((call, i) in access))
            printf "    __typeof__(%s) arg%d = %s;\n", impl_type[call, i], i, convert_value(name, call, i)
    }
    for (i = 1; i <= arity[name]; i++)
        if ((call, i) in access)
            after = after convert_pointer(name, call, i)
    printf "    %s outcome = core.impl_%s(%s);\n%s", result[name], call, list, after
}

function write_own_call(name, call,    i, list) {
    for (i = 1; i <= arity[name]; i++)
        list = list (i > 1 ? ", " : "") variable[name, i]
    printf "    %s outcome = own_%s(%s);\n", result[name], call, list
}

# The conversions come after runtime_enter, so that their time is not the program's computation.
function write_call(name, entry,    call, sends) {
    call = implemented_by[entry]
    if (!(call in traits))
        die(entry " is an alias of a function that is not listed")
    sends = traits[call] ~ /SENDS/
    if (traits[call] !~ /ANYTIME/)
        printf "    core.binding_require_running(&abi, CALL_%s);\n", entry
    else
        print "    core.binding_use_abi(&abi);"
    if (sends)
        printf "    core.runtime_enter(CALL_%s, __builtin_return_address(0));\n", entry
    else
        print "    SHIM_LOCK;"
    if (result[name] == "int")
        printf "    handle_t culprit = %s;\n", culprit(name)
    if (call in is_own)
        write_own_call(name, call)
    else
        write_converted_call(name, call)
    if (sends)
        print "    core.runtime_leave();"
    if (result[name] == "int") {
        print "    if (outcome != MPI_SUCCESS)"
        printf "        return core.errhandler_raise(CALL_%s, culprit, outcome, __builtin_return_address(0));\n", entry
    }
    print "    return outcome;"
}

function write_refusal(name) {
    refused_list = refused_list "    \"" name "\",\n"
    print "    core.binding_use_abi(&abi);\n    SHIM_LOCK;"
    printf "    return core.binding_refuse(\"%s\", %s, __builtin_return_address(0));\n", name, culprit(name)
}

# There is nothing that a name, an index or a handle could stand for.
function tool_outcome(name,    i, list, first) {
    first = variable[name, 1]
    for (i = 1; i <= arity[name]; i++)
        list = list (i > 1 ? ", " : "") variable[name, i]
    if (substr(name, 5) in is_own)
        return "own_" substr(name, 5) "(" list ")"
    if (name ~ /_(get_num|changed)$/)
        return "tool_count(" first ")"
    if (name ~ /_get_index$/)
        return "tool_refuse(MPI_T_ERR_INVALID_NAME)"
    if (type[name, 1] == "int" || name ~ /_handle_alloc$/)
        return "tool_refuse(MPI_T_ERR_INVALID_INDEX)"
    if (name ~ /_pvar_/)
        return "tool_use_pvar(" first ", " variable[name, 2] ", " (name ~ /_(start|stop|reset)$/) ")"
    return "tool_refuse(MPI_T_ERR_INVALID_HANDLE)"
}

function define(name, exported_name) {
    printf "\nMPI_FUNCTION(%s, %s, (%s))\n{\n", result[name], exported_name, parameters[name]
    if (entry_of(name) != "")
        write_call(name, entry_of(name))
    else if (name ~ /^MPI_T_/)
        printf "    core.binding_use_abi(&abi);\n    SHIM_LOCK;\n    return %s;\n", tool_outcome(name)
    else
        write_refusal(name)
    print "}"
}

function is_extension(name) {
    return entry_of(name) != "" && traits[implemented_by[entry_of(name)]] ~ /EXTENSION/
}

function write_shim(    i, name) {
    print "#include ABI_HEADER\n#include <stdlib.h>\ntypedef void *tool_handle_t;"
    print "#pragma GCC diagnostic ignored \"-Wunused-parameter\""
    for (i = 1; i <= entry_count; i++)
        make_prototype("MPI_" entries[i], implemented_by[entries[i]])
    for (i = 1; i <= function_count; i++)
        if (!is_extension(functions[i]) && (omitted == "" || functions[i] !~ omitted))
            define(functions[i], functions[i])
    for (i = 1; i <= extension_count; i++) {
        name = "MPI_" extensions[i]
        if (is_extension(name))
            define(name, "MPIX_" extensions[i])
        else
            printf "MPI_SYNONYM(MPIX_%s, %s);\n", extensions[i], name
    }
    for (i = 1; i <= refusal_count; i++) {
        if (refusals[i] in result)
            continue
        printf "\nMPI_FUNCTION(int, %s, (void))\n{\n", refusals[i]
        write_refusal(refusals[i])
        print "}"
    }
    printf "\nconst call_name_t refused_calls[] = {\n%s    \"\"};\n", refused_list
}

function write_header(    c) {
    print "#pragma once\n#include \"rank/mpi/core/api.h\""
    for (c = 1; c <= call_count; c++)
        if (traits[calls[c]] !~ /IN_SHIM/)
            declare(calls[c])
    printf "#define IMPLEMENTATIONS(X)"
    for (c = 1; c <= call_count; c++)
        if (traits[calls[c]] !~ /IN_SHIM/)
            printf " \\\n    X(impl_%s)", calls[c]
    print ""
}

FILENAME ~ /\.h$/ {
    if (match($0, /^int own_[A-Za-z0-9_]+\(/))
        is_own[substr($0, 9, RLENGTH - 9)] = 1
    next
}

# An entry goes on while its line ends with a comma.
FILENAME ~ /\.def$/ {
    if (/^[A-Z]+\(/ || entry_text != "")
        entry_text = entry_text $0
    if (entry_text ~ /\)$/) {
        read_entry(entry_text)
        entry_text = ""
    }
    next
}

{
    count = split(pending " " $0, statements, ";")
    for (s = 1; s < count; s++)
        read_prototype(statements[s])
    pending = statements[count]
}

END {
    if (failed)
        exit 1
    print "/* Made by src/rank/abi/bindings.awk. */"
    if (part == "header")
        write_header()
    else
        write_shim()
}
