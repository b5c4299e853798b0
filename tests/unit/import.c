/* What `platform import` makes of each format. */
#include "imported.h"
#include "unit.h"

#include "platform/hostlist.h"
#include "platform/platform.h"

static bool append_name(void *text, const char *name, G_GNUC_UNUSED GError **error)
{
    g_string_append_printf(text, "%s ", name);
    return true;
}

/* The names are those that Slurm gives, except that its older versions refuse text after the last bracket. */
static const char *const lists[][2] = {
    {"n[08-11]", "n08 n09 n10 n11 "},
    {"n[8-011],n[001-2]", "n8 n9 n10 n11 n001 n002 "},
    {"r[1-2]n[01-02,5]", "r1n01 r1n02 r1n5 r2n01 r2n02 r2n5 "},
    {"n[1-2][3-4]-ib", "n13-ib n14-ib n23-ib n24-ib "},
    {"a,,b c,[1-2]", "a b c 1 2 "},
    {"n[3-1]", "'n[3-1]' must have numbers and rising ranges"},
    {"n[1,]", "'n[1,]' must have"},
    {"n[1-2", "'n[1-2' must have"},
    {"n[a-c]", "'n[a-c]' must have"},
    {"n1]", "'n1]' closes a bracket"},
    {"a[0-999999999]b[0-999999999]", "'a[0-999999999]b[0-999999999]' has more names than the limit of 100"},
};

START_TEST(host_list_expands_as_in_slurm)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (hostlist_expand(lists[_i][0], 100, append_name, text, &error))
        ck_assert_str_eq(text->str, lists[_i][1]);
    else
        assert_error_has(error, lists[_i][1]);
}

/* Each cable as "LOWER-UPPER:GBPS ". */
static char *list_cables(const GString *xml)
{
    g_autoptr(GError) error = NULL;
    platform_t *platform = platform_parse("out", xml->str, xml->len, &error);
    ck_assert_msg(platform, "%s", error->message);
    const wiring_t *wiring = platform->wiring;
    GString *text = g_string_new(NULL);
    for (uint32_t way = 0; way < 2 * wiring->cables->len; way += 2)
        g_string_append_printf(text, "%s-%s:%.4g ", (char *)wiring->names->pdata[wiring_origin(wiring, way)],
                               (char *)wiring->names->pdata[wiring_origin(wiring, way + 1)],
                               wiring_link(wiring, way).bandwidth * 8e-9);
    platform_free(platform);
    return g_string_free(text, FALSE);
}

#define TREE "SwitchName=s Nodes=n[1-2]\nSwitchName=t Nodes=n3\nSwitchName=u Switches=s,t\n"
#define TREE_CABLES "n1-s:100 n2-s:100 n3-t:100 s-u:100 s-u:100 t-u:100 "

#define SWITCH(guid, name) "Switch\t36 \"S-" guid "\"\t\t# \"" name "\" enhanced port 0 lid 1 lmc 0\n"
#define PORT(number, peer, far, rate) "[" #number "]\t\"" peer "\"[" #far "]\t\t# \"4xSDR\" lid 2 " rate "\n"
#define ADAPTER(guid, name, far, rate) \
    "\ncaguid=0x" guid "\nCa\t2 \"H-" guid "\"\t\t# \"" name "\"\n[1](" guid ") \t\"S-1\"[" #far \
    "]\t\t# lid 2 lmc 0 \"s\" lid 1 " rate "\n"
#define ONE_SWITCH SWITCH("1", "s")

static const struct {
    const char *text;
    const char *cables; /* NULL if it is refused */
    const char *said;   /* a part of the notes, or of the error */
    import_request_t request;
} imports[] = {
    {TREE, TREE_CABLES, "assumed: the tree never tapers", {0}},
    {"[me@login ~]$ scontrol show topology\n" TREE "(base) me@login:~/x$ \n", TREE_CABLES, "3 hosts", {0}},
    {TREE "SwitchName=v Switches=s\n",
     "n1-s:100 n2-s:100 n3-t:100 s-u:100 s-v:100 t-u:100 ",
     "less bandwidth to the other leaves: 1 switch, such as v",
     {0}},
    {"\xef\xbb\xbfswitchname = s NODES=\"n1 n2,n2\"\r\n\r\n  SWITCHNAME=t\\\r\n  nodes=n\\\r\n3 # far \\\r\n"
     "SwitchName=u Switches=\\ # both\n s,t,t \\\n\n",
     TREE_CABLES,
     "3 hosts, 3 switches and 6 cables",
     {0}},
    {"SwitchName=s Level=0 LinkSpeed=1 Nodes=n[1-2]\nSwitchName=t Level=0 LinkSpeed=1 Nodes=n3 Switches=(null)\n"
     "SwitchName=u Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=s,t\n",
     TREE_CABLES,
     "assumed: every cable carries 100 Gbps",
     {0}},
    {"Include part\nSwitchName=u Switches=s,t\n", TREE_CABLES, "assumed: 3 hosts have one core", {0}},
    {TREE, "n1-s:100 n2-s:100 n3-t:100 s-u:100 t-u:100 ", "the leaves taper 1:1 to 2:1", {.plan.taper = 2}},
    {TREE,
     "n1-s:100 n3-t:100 s-u:100 s-u:100 t-u:100 ",
     "no host for 1 name, such as n9",
     {.hosts = "N1.example,?3,n9"}},
    {"SwitchName=s Nodes=n[1-2] LinkSpeed=900\nSwitchName=t Nodes=n3 LinkSpeed=450\nSwitchName=u Switches=s,t "
     "LinkSpeed=1800",
     "n1-s:200 n2-s:200 n3-t:100 s-u:400 t-u:400 ",
     "900 or none means 200 Gbps",
     {.plan.bandwidth = 25e9}},
    {"BlockName=s Nodes=n1\nBlockName=t Nodes=n2\nBlockSizes=1,2\n",
     "n1-s:100 n2-t:100 s-assumed-top:100 t-assumed-top:100 ",
     "assumed-top, joins the 2 parts",
     {0}},
    {"SwitchName=cluster Nodes=cluster,a<&\\#\n",
     "a<&#-cluster.2:100 cluster-cluster.2:100 ",
     "--taper does nothing",
     {.plan.taper = 2}},
    {"SwitchName=s Nodes=a Nodes=b\n", "b-s:100 ", "in:1: Nodes is given twice", {0}},
    {"SwitchName=s Nodes=a\n", "a-s:100 ", "--routing does nothing", {.routing = "minhop"}},
    {TREE "SwitchName=s Nodes=x\n", NULL, "in:4: 's' is already defined at in:1", {0}},
    {TREE "SwitchName=v Switches=w\n", NULL, "in:4: no line defines the switch 'w'", {0}},
    {TREE "SwitchName=v Switches=u,w\nSwitchName=w Switches=v\n",
     NULL,
     "in:4: the switches below 'v' form a circle",
     {0}},
    {"SwitchName=s Nodes=a, b\n", NULL, "in:1: expected KEY=VALUE, with no blank inside a list, at 'b'", {0}},
    {"SwitchName=s Node=a\n", NULL, "in:1: unknown key 'Node'", {0}},
    {"SwitchName=s Nodes=a Switches=s\n", NULL, "in:1: a switch has either Nodes or Switches", {0}},
    {"SwitchName=s Nodes=a LinkSpeed=100G\n", NULL, "in:1: LinkSpeed '100G' is not a whole number", {0}},
    {"SwitchName=s Nodes=a\xc2\xa0\n", NULL, "invisible character, U+00A0", {0}},
    {"SwitchName=s Nodes=n[0-65536]\n", NULL, "in:1: 'n[0-65536]' has more names than the limit of 65536", {0}},
    {"SwitchName=s Nodes=a LinkSpeed=4000000\nSwitchName=t Switches=s LinkSpeed=1\n",
     NULL,
     "in:1: more cables than the limit of 200000",
     {0}},
    {"Include in\n", NULL, "deeper than the limit of 8", {0}},
    {"\nInclude gone\n", NULL, "in:2: ./gone: No such file", {0}},
    {"SwitchName=s\n", NULL, "in: no switch has Nodes", {0}},
    {"RingName=r Nodes=n[1-4]\n", NULL, "in:1: rings are not imported", {0}},
    {"ClusterName=c\nNodeName=n[1-4]\n", NULL, "in is Slurm's slurm.conf", {0}},
    {"---\n- topology: t\n  tree:\n", NULL, "scontrol show topology", {0}},
    {"# nothing\n", NULL, "in: the file describes nothing", {0}},
    {TREE, NULL, "--hosts: the network has no such host as 'x'", {.hosts = "x"}},

    {ONE_SWITCH ADAPTER("a", "a HCA-1", 1, "1xSDR") ADAPTER("b", "b", 2, "4xDDR") ADAPTER("c", "c qib0", 3, "12xQDR")
         ADAPTER("d", "d mlx4_0", 4, "4xFDR10") ADAPTER("e", "e", 5, "4xFDR") ADAPTER("f", "f", 6, "8xEDR")
             ADAPTER("10", "g", 7, "2xHDR s=1 w=16") ADAPTER("11", "h", 8, "4xNDR") ADAPTER("12", "i", 9, "4xXDR")
                 ADAPTER("13", "j", 10, "4x???"),
     "a-s:2 b-s:16 c-s:96 d-s:40 e-s:54.55 f-s:200 g-s:100 h-s:400 i-s:800 j-s:100 ",
     "assumed: 100 Gbps each way for 1 cable with no known width and speed, such as j to s",
     {0}},
    /* Two adapters of a host, two ports of an adapter, and parallel cables of which one is slow at one end. */
    {"$ ibnetdiscover\n" SWITCH("1", "MF0;s:MSB7800/U1") PORT(7, "S-2", 2, "4xEDR") PORT(8, "S-2", 1, "4xEDR")
         SWITCH("2", "MF0;d:CS7500/L07/U1") PORT(1, "S-1", 8, "1xEDR") ADAPTER("a", "n mlx5_10", 1, "4xEDR")
             ADAPTER("b", "n mlx5_2", 2, "4xHDR") PORT(2, "S-1", 3, "4xQDR"),
     "n-s:200 n-s:32 n-s:100 s-d-L07:100 s-d-L07:25 ",
     "it lists 4 of its 5 cables at one end only",
     {0}},
    {ONE_SWITCH ADAPTER("a", "MT4123 ConnectX6 Mellanox Technologies", 1,
                        "4xEDR") ADAPTER("b", "localhost HCA-1", 2, "4xEDR") ADAPTER("c", "ubuntu HCA-1", 3, "4xEDR")
         ADAPTER("d", "ubuntu HCA-1", 4, "4xEDR") ADAPTER("e", "Mellanox Technologies Aggregation Node", 5, "4xEDR"),
     "unnamed-a-s:100 unnamed-b-s:100 unnamed-c-s:100 unnamed-d-s:100 ",
     "left out: 1 cable to an adapter inside a switch",
     {0}},
    {SWITCH("1", "Quantum") PORT(9, "S-2", 9, "4xEDR") PORT(8, "R-3", 1, "4xEDR")
         SWITCH("2", "Quantum") "Rt 2 \"R-3\" # \"gate\"\n" ADAPTER("a", "n", 1, "4xEDR"),
     "n-S-1:100 S-1-S-2:100 ",
     "--bandwidth does nothing",
     {.plan.bandwidth = 1}},
    {"CA 2 1 0x0a 4x EDR - SW 1 3 0x01 ( 'n HCA-1' - 's ' )\nSW 1 4 0x01 4x ???     's'\n"
     "SW 1 3 0x01 4x EDR - CA 2 1 0x0a ( 's ' - 'n HCA-1' )\n",
     "n-s:100 ",
     "1 cable of 4xEDR, at 100 Gbps",
     {0}},
    {ONE_SWITCH PORT(1, "H-a", 1, "4xEDR"), NULL, "in:2: 'H-a' has no record of its own: the dump is cut short", {0}},
    {"[root@head ~]# ibnetdiscover\n" ONE_SWITCH "/build/libibnetdisc/query_smp.c:199; umad bad status 110\n" ADAPTER(
         "a", "n", 1, "4xEDR") "[root@head ~]#\nhead:~ # \n",
     "n-s:100 ",
     "left out: 1 line",
     {0}},
    {ONE_SWITCH ONE_SWITCH, NULL, "in:2: 'S-1' is already described on line 1", {0}},
    {ONE_SWITCH ADAPTER("a", "a", 1, "") ADAPTER("b", "b", 1, ""), NULL, "in:9: line 5 has another cable", {0}},
    {ONE_SWITCH SWITCH("2", "t") ADAPTER("a", "a", 1, ""), NULL, "in: no path of up to 63 cables", {0}},
    {ONE_SWITCH "[1] oops\n", NULL, "in:2: expected a port and its peer", {0}},
    {ONE_SWITCH "oops\n", NULL, "in:2: ibnetdiscover prints no such line: 'oops'", {0}},
    {ONE_SWITCH, NULL, "--taper is for a Slurm topology", {.plan.taper = 2}},

    {"b slots=2\nn[1-2]\nb\n",
     "b-switch:100 n1-switch:100 n2-switch:100 ",
     "a core for each rank in the host file",
     {0}},
    {"Dear reader of this\n", NULL, "in:1: this is no Slurm topology", {0}},
    {"<platform version='4.1'/>", NULL, "in:1: expected hwloc's <topology>, not <platform>", {0}},
    {"<topology>\n\n<object type='Machine'>\n</topology>", NULL, "in:4: Opening and ending tag mismatch", {0}},
    {"<topology><object type='Machine'/></topology>", NULL, "in:1: the topology has no core", {0}},
    {"<topology><object type='PU'/></topology>", NULL, "in describes one host: add the network's file", {0}},
};

START_TEST(file_gives_its_cables_or_its_fault)
{
    scratch_write("part", "SwitchName=s Nodes=n[1-2]\nSwitchName=t Nodes=n3\n", -1);
    g_autofree char *said = NULL;
    g_autoptr(GString) xml = import_text(imports[_i].text, imports[_i].request, &said);
    ck_assert_msg(strstr(said, imports[_i].said) && !xml == !imports[_i].cables, "it said: %s", said);
    g_autofree char *cables = xml ? list_cables(xml) : NULL;
    ck_assert_pstr_eq(cables, imports[_i].cables);
}

#define OBJECT(type, inside) "<object type='" type "'>" inside "</object>"
#define TWICE(text) text text
#define CORE OBJECT("Core", TWICE(OBJECT("PU", "")))
#define MEMORY OBJECT("NUMANode", "")
#define CACHE(type, inside) "<object type='" type "' cache_size='8388608'>" inside "</object>"

static const struct {
    const char *objects;
    int cores, sockets, domains, caches, mebibytes;
    bool is_uneven;
} insides[] = {
    /* Version 1, with domains inside sockets and around them. */
    {TWICE(OBJECT("Socket", TWICE(OBJECT("NUMANode", CACHE("Cache", TWICE(CACHE("Cache", CORE))))))), 8, 2, 2, 1, 8,
     false},
    {TWICE(OBJECT("NUMANode", OBJECT("Package", TWICE(CACHE("Cache", CORE))))), 4, 2, 1, 2, 8, false},
    /* Version 2, with two kinds of memory in each domain, and one for the whole host. */
    {MEMORY TWICE(OBJECT("Package", TWICE(OBJECT("Group", TWICE(MEMORY) TWICE(CACHE("L3Cache", CORE)))))), 8, 2, 2, 2,
     8, false},
    /* One cache for two domains. */
    {OBJECT("Package", CACHE("L3Cache", TWICE(OBJECT("Group", OBJECT("MemCache", MEMORY) CORE)))), 2, 1, 2, 1, 4,
     false},
    {MEMORY OBJECT("Package", CACHE("L2Cache", CORE) CACHE("L2Cache", TWICE(CORE))), 3, 1, 1, 2, 8, true},
    {TWICE(CACHE("L1iCache", OBJECT("PU", ""))), 2, 1, 1, 1, 0, false},
};

START_TEST(hwloc_gives_the_inside_of_a_host)
{
    g_autofree char *text = g_strdup_printf("<topology>" OBJECT("Machine", "%s") "</topology>", insides[_i].objects);
    g_autofree char *said = NULL;
    g_autoptr(GString) xml = import_text(text, (import_request_t){.hosts = "a"}, &said);
    ck_assert_msg(xml && !strstr(said, "groups of several sizes") == !insides[_i].is_uneven, "it said: %s", said);
    platform_t *platform = platform_parse("out", xml->str, xml->len, NULL);
    const platform_host_t *host = platform_host(platform, 0);
    ck_assert_int_eq(host->host.cores, insides[_i].cores);
    ck_assert_double_eq(host->hardware->value[HARDWARE_SOCKETS], insides[_i].sockets);
    ck_assert_double_eq(host->hardware->value[HARDWARE_NUMA_DOMAINS], insides[_i].domains);
    ck_assert_double_eq(host->hardware->value[HARDWARE_CACHES], insides[_i].caches);
    ck_assert_double_eq(host->hardware->value[HARDWARE_CACHE_SIZE], insides[_i].mebibytes << 20);
    platform_free(platform);
}

int main(void)
{
    TCase *cases = tcase_create("import");
    tcase_add_checked_fixture(cases, scratch_create, scratch_remove);
    tcase_add_loop_test(cases, host_list_expands_as_in_slurm, 0, G_N_ELEMENTS(lists));
    tcase_add_loop_test(cases, file_gives_its_cables_or_its_fault, 0, G_N_ELEMENTS(imports));
    tcase_add_loop_test(cases, hwloc_gives_the_inside_of_a_host, 0, G_N_ELEMENTS(insides));
    return unit_run("import", cases);
}
