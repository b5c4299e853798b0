# Writes the MPI functions that programs call, from the table of calls and MPICH's prototypes.
#
#   awk -v part=header|source -f bindings.awk calls.def - < preprocessed mpi.h
#
# The header declares each impl_X. The source defines PMPI_X, and MPI_X as its weak alias.

function die(message) {
    print "bindings.awk: " message | "cat >&2"
    failed = 1
    exit 1
}

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

function read_table_line(    word) {
    split($0, word, /[(), ]+/)
    if (("MPI_" word[2]) in served_by)
        die(FILENAME ":" FNR ": " word[2] " is listed twice")
    served_by["MPI_" word[2]] = word[1] == "ALIAS" ? word[3] : word[2]
    call_of["MPI_" word[2]] = "CALL_" word[2]
    if (word[1] == "CALL")
        traits[word[2]] = $0
}

# Sets result, parameters and arity for the function, and type and variable for each of its parameters.
function read_prototype(text,    word, name, list, count, i, dimensions) {
    gsub(/[ \t]+/, " ", text)
    text = trim(text)
    if (text !~ /^[A-Za-z_]+ MPIX?_[A-Za-z0-9_]+ ?\(/ || text ~ /^typedef/)
        return
    split(text, word, /[ (]/)
    name = word[2]
    if (name in result)
        return
    functions[++function_count] = name
    result[name] = word[1]
    sub(/^[^(]*\(/, "", text)
    sub(/\).*/, "", text)
    parameters[name] = text
    arity[name] = 0
    count = split(text, list, / ?, ?/)
    for (i = 1; i <= count && list[i] != "void" && list[i] != "..."; i++) {
        dimensions = match(list[i], /\[.*/) ? substr(list[i], RSTART) : ""
        sub(/ ?\[.*/, "", list[i])
        match(list[i], /[A-Za-z0-9_]+$/)
        variable[name, i] = substr(list[i], RSTART)
        type[name, i] = trim(substr(list[i], 1, RSTART - 1)) dimensions
        arity[name] = i
    }
}

function machine_type(text) {
    sub(/MPI_Aint/, "MPI_Count", text)
    return text
}

function only_widens(narrow, wide,    i, from, to) {
    if (!(wide in result) || arity[narrow] != arity[wide])
        return 0
    for (i = 1; i <= arity[narrow]; i++) {
        from = machine_type(type[narrow, i])
        to = machine_type(type[wide, i])
        if (from != to && !(from == "int" && to == "MPI_Count"))
            return 0
    }
    return 1
}

# A function that is newer than mpi.h's standard has the prefix MPIX_ there.
function match_prototypes(    name, i, wide) {
    for (i = 1; i <= function_count; i++) {
        name = "MPI_" substr(functions[i], 6)
        if (functions[i] ~ /^MPIX_/ && (name in served_by) && !(name in result)) {
            served_by[functions[i]] = served_by[name]
            call_of[functions[i]] = call_of[name]
            delete served_by[name]
        }
    }
    for (name in served_by) {
        if (!(name in result))
            die(name " is not in mpi.h")
        if (!(served_by[name] in traits))
            die(name " is an alias of a function that is not listed")
    }
    for (i = 1; i <= function_count; i++) {
        name = functions[i]
        wide = name "_c"
        if ((name in served_by) && !(wide in served_by) && only_widens(name, wide)) {
            served_by[wide] = served_by[name]
            call_of[wide] = call_of[name]
            widened[name] = wide
        }
    }
}

function list_of(table, name,    i, text) {
    for (i = 1; i <= arity[name]; i++)
        text = text (i > 1 ? ", " : "") table[name, i]
    return text
}

function declare(name,    model) {
    model = name in widened ? widened[name] : name
    printf "%s impl_%s(%s);\n", result[name], served_by[name], arity[model] ? list_of(type, model) : "void"
}

# The handle whose error handler hears of a failure.
function culprit(name,    i) {
    for (i = 1; i <= arity[name]; i++)
        if (type[name, i] == "MPI_Win" || type[name, i] == "MPI_Comm")
            return variable[name, i]
    if (name ~ /^MPI_(Win|Comm)_(free|disconnect)$/)
        return variable[name, 1] " ? *" variable[name, 1] " : MPI_COMM_NULL"
    return "MPI_COMM_NULL"
}

function culprit_kind(name,    i) {
    for (i = 1; i <= arity[name]; i++)
        if (type[name, i] == "MPI_Win")
            return "HANDLE_WINDOW"
    return name == "MPI_Win_free" ? "HANDLE_WINDOW" : "HANDLE_COMM"
}

function write_call(name,    impl, sends) {
    impl = served_by[name]
    sends = traits[impl] ~ /SENDS/
    if (traits[impl] !~ /ANYTIME/)
        printf "    binding_require_running(%s);\n", call_of[name]
    if (result[name] == "int")
        printf "    int culprit = %s;\n", culprit(name)
    if (sends)
        printf "    runtime_enter(%s, __builtin_return_address(0));\n", call_of[name]
    printf "    %s outcome = impl_%s(%s);\n", result[name], impl, list_of(variable, name)
    if (sends)
        print "    runtime_leave();"
    if (result[name] == "int")
        printf "    if (outcome != MPI_SUCCESS)\n        return errhandler_raise(%s, %s, culprit, outcome, %s);\n",
               call_of[name], culprit_kind(name), "__builtin_return_address(0)"
    print "    return outcome;"
}

function write_refusal(name) {
    printf "    %sbinding_refuse(\"%s\", %s, %s, __builtin_return_address(0));\n", result[name] == "int" ? "return " : "",
           name, culprit_kind(name), culprit(name)
    if (result[name] != "int")
        print "    return 0;"
}

function define(name) {
    printf "\nEXPORT %s P%s(%s)\n{\n", result[name], name, parameters[name]
    if (name in served_by)
        write_call(name)
    else
        write_refusal(name)
    printf "}\nEXPORT %s %s(%s) __attribute__((weak, alias(\"P%s\")));\n", result[name], name, parameters[name], name
}

FILENAME ~ /\.def$/ {
    if (/^(CALL|ALIAS)\(/)
        read_table_line()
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
    match_prototypes()
    print "/* Made by src/rank/abi/mpich/bindings.awk. */"
    if (part == "header") {
        print "#pragma once\n#include <mpi.h>"
        for (f = 1; f <= function_count; f++)
            if ((functions[f] in served_by) && functions[f] ~ ("^MPIX?_" served_by[functions[f]] "$"))
                declare(functions[f])
    } else {
        print "#include \"rank/mpi/core/binding.h\"\n#include \"rank/mpi/core/errhandler.h\"\n#include \"rank/runtime/runtime.h\""
        print "#pragma GCC diagnostic ignored \"-Wunused-parameter\""
        print "#pragma GCC diagnostic ignored \"-Wmissing-prototypes\""
        for (f = 1; f <= function_count; f++)
            define(functions[f])
    }
}
