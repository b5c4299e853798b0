#include "platform/file_kind.h"

#include <glib.h>
#include <string.h>

#define START "\\A(?:\xef\xbb\xbf)?"
#define LINE "^(?:\xef\xbb\xbf)?[ \t]*+"
#define SHOW_TOPOLOGY "give what `scontrol show topology` prints to `rmasim platform import`"

/* The first that matches counts. */
static const struct {
    const char *name, *pattern, *advice;
} kinds[] = {
    [FILE_XML] = {"XML", START "\\s*+<", NULL},
    [FILE_SLURM_NODES] = {"Slurm's slurm.conf", LINE "(?:ClusterName|NodeName|PartitionName)[ \t]*=",
                          "it does not describe the network; " SHOW_TOPOLOGY},
    [FILE_SLURM] = {"a Slurm topology", LINE "(?:(?:Switch|Block|Ring)Name[ \t]*=|Include[ \t]+[^\\s=]++\\s*$)", NULL},
    [FILE_SLURM_YAML] = {"Slurm's topology.yaml", LINE "-?[ \t]*topology:[ \t]", "it is not read; " SHOW_TOPOLOGY},
    [FILE_INFINIBAND] = {"the output of ibnetdiscover",
                         LINE "(?:(?:Switch|H?Ca|Rt)[ \t]+\\d+[ \t]+\"|(?:SW|CA|RT)(?:[ \t]+\\d+){2}[ \t]+0x)", NULL},
    [FILE_HOSTS] = {"a host file", START "(?:\\s++|#.*+)*+\\w[-\\w.@\\[\\],*:]*+(?:[ \t]+[-\\w]+=.*)?[ \t\r]*(?:#.*)?$",
                    NULL},
    [FILE_HWLOC] = {"hwloc's description of a host", NULL, NULL},
    [FILE_UNKNOWN] = {"of no known kind", NULL, NULL},
};

file_kind_t file_kind(const char *text, size_t length)
{
    /* Compressed text and UTF-16 would match by chance. */
    if (memchr(text, '\0', MIN(length, FILE_KIND_BYTES)))
        return FILE_UNKNOWN;
    for (file_kind_t kind = 0; kinds[kind].pattern; kind++) {
        g_autoptr(GRegex) regex =
            g_regex_new(kinds[kind].pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
        if (g_regex_match_full(regex, text, (gssize)MIN(length, FILE_KIND_BYTES), 0, 0, NULL, NULL))
            return kind;
    }
    return FILE_UNKNOWN;
}

const char *file_kind_name(file_kind_t kind)
{
    return kinds[kind].name;
}

const char *file_kind_advice(file_kind_t kind)
{
    return kinds[kind].advice;
}
