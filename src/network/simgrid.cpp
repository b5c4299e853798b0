/* The solver is run a step at a time with Engine::run_until, which stops as much as 1e-5 of SimGrid's seconds early.
 * So one of its seconds stands for a nanosecond here, and it is given bandwidths in bytes a nanosecond. */
#include "network/simgrid.h"

#include <simgrid/Exception.hpp>
#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u.hpp>
#include <simgrid/version.h>

#include <cerrno>
#include <clocale>
#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>
#include <unordered_map>

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

namespace
{

constexpr double TICKS_A_SECOND = 1e9;
constexpr double SIMTIME_TICK = SIMTIME_NS;

struct Flow {
    s4u::CommPtr comm;
    void *owner;
};

/* The solver takes a flow's links from the route between its hosts. So all flows run between the two hosts of this
 * zone, whose route is whatever was set last. It stands beside the platform and is never sealed, so it can gain links.
 */
class SolverZone : public routing::NetZoneImpl
{
    const GPtrArray *links = nullptr;
    s4u::Host *source, *destination;
    size_t names = 0;

    /* No name in a platform holds a line feed. */
    std::string new_name()
    {
        return "\n" + std::to_string(names++);
    }

    void get_local_route(const routing::NetPoint * /*from*/, const routing::NetPoint * /*to*/, routing::Route *into,
                         double * /*latency*/) override
    {
        for (guint i = 0; i < links->len; i++)
            into->link_list_.push_back(static_cast<s4u::Link *>(links->pdata[i])->get_impl());
    }

#if SIMGRID_VERSION < 40000
    s4u::Host *add_host(const std::string &name, const std::vector<double> &speeds)
    {
        return create_host(name, speeds);
    }
    s4u::Link *add_link(const std::string &name, const std::vector<double> &bandwidths)
    {
        return create_link(name, bandwidths);
    }
#endif

  public:
    explicit SolverZone(const s4u::Engine *engine) : NetZoneImpl("\n")
    {
        const NetZoneImpl *root = engine->get_netzone_root()->get_impl();
        set_network_model(root->get_network_model());
        set_cpu_pm_model(root->get_cpu_pm_model());
        source = add_host(new_name(), {1})->seal();
        destination = add_host(new_name(), {1})->seal();
    }

    s4u::Link *new_link(s4u::Link::SharingPolicy policy)
    {
        return add_link(new_name(), {1})->set_sharing_policy(policy)->seal();
    }

    s4u::CommPtr start_flow(const GPtrArray *route, int64_t bytes)
    {
        links = route;
        return s4u::Comm::sendto_async(source, destination, bytes);
    }
};

struct Loaded {
    s4u::Engine *engine = nullptr;
    simgrid::kernel::resource::Model *network = nullptr;
    SolverZone *solver = nullptr;
    std::unordered_map<const s4u::Activity *, Flow> flows;
    std::vector<const s4u::Activity *> ended;
};

/* Never destroyed: taking a large platform apart takes as long as building it. */
Loaded *state;
sigjmp_buf rescue;

/* Puts back, at the end of a scope, what a signal did at its start. */
class SavedSignal
{
    int number;
    struct sigaction saved = {};

  public:
    explicit SavedSignal(int signal_number, const struct sigaction *replacement = nullptr) : number(signal_number)
    {
        sigaction(number, replacement, &saved);
    }
    SavedSignal(const SavedSignal &) = delete;
    SavedSignal &operator=(const SavedSignal &) = delete;
    ~SavedSignal()
    {
        sigaction(number, &saved, nullptr);
    }
};

/* SimGrid aborts or faults on some platforms, such as one that lacks a route between two zones. That becomes an
 * exception here. What the action held is lost, which is little, and the run is about to be refused. */
template <typename Action> void guarded(const Action &action)
{
    struct sigaction escape = {};
    escape.sa_handler = [](int) { siglongjmp(rescue, 1); };
    escape.sa_flags = SA_ONSTACK | SA_NODEFER;
    const SavedSignal on_abort(SIGABRT, &escape), on_fault(SIGSEGV, &escape);
    if (sigsetjmp(rescue, 0))
        throw std::runtime_error("it fails on a fault that rmasim's checks do not know");
    action();
}

void start_engine()
{
    std::vector<std::string> words = {
        "rmasim",
        "--log=root.thresh:critical",
        "--log=root.app:file:/dev/null",
        "--log=no_loc",
        "--cfg=debug/clean-atexit:no",
        /* Plain max-min sharing, where the default would model TCP. */
        "--cfg=network/model:CM02",
        "--cfg=network/crosstraffic:0",
        "--cfg=network/TCP-gamma:1e30",
        "--cfg=network/latency-factor:0",
#if SIMGRID_VERSION < 33300
        "--cfg=surf/precision:1e-3",
        "--cfg=maxmin/precision:1e-12",
        "--cfg=maxmin/concurrency-limit:-1",
#else
        "--cfg=precision/timing:1e-3",
        "--cfg=precision/work-amount:1e-12",
#endif
    };
    std::vector<char *> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string &word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);
    int count = static_cast<int>(words.size());

    /* SimGrid installs handlers that speak of actors. */
    const SavedSignal interrupt(SIGINT), fault(SIGSEGV), bus(SIGBUS);
    state = new Loaded;
    state->engine = new s4u::Engine(&count, arguments.data());
    s4u::Comm::on_completion_cb([](const auto &activity) { state->ended.push_back(&activity); });
}

bool load_file(const platform_t *platform, const std::string &path, GError **error)
{
    try {
        start_engine();
        guarded([&path] {
            state->engine->load_platform(path);
            state->engine->seal_platform();
        });
    } catch (const std::exception &exception) {
        std::string cause = exception.what();
        cause = cause.substr(0, cause.find('\n'));
        std::string place = platform->path;
        if (size_t at = cause.find(path + ":"); at != std::string::npos) {
            char *rest;
            size_t line = strtoul(&cause[at + path.size() + 1], &rest, 10);
            if (line >= 1 && line <= platform->source_lines->len)
                place += ":" + std::to_string(g_array_index(platform->source_lines, int, line - 1));
            cause = std::string(rest + strspn(rest, ": "));
        }
        return refuse(error, "%s: SimGrid cannot load it: %s", place.c_str(), cause.c_str());
    }
    for (auto *model : state->engine->get_all_models())
        if (model->get_name().rfind("Network", 0) == 0)
            state->network = model;
    return state->network != nullptr || refuse(error, "this SimGrid has no network model that rmasim knows");
}

bool load(const platform_t *platform, GError **error)
{
    if (state)
        return refuse(error, "%s: a process can load only one platform", platform->path);
    const GString *xml = platform->xml;
    int file = memfd_create("platform", MFD_CLOEXEC);
    bool loaded = (file >= 0 && write(file, xml->str, xml->len) == static_cast<ssize_t>(xml->len)) ||
                  refuse(error, "%s: cannot hand it to SimGrid: %s", platform->path, g_strerror(errno));
    if (loaded) {
        /* SimGrid reads numbers by the locale's decimal point. */
        locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
        locale_t previous = uselocale(plain);
        loaded = load_file(platform, "/proc/self/fd/" + std::to_string(file), error);
        uselocale(previous);
        freelocale(plain);
    }
    if (file >= 0)
        close(file);
    return loaded;
}

simgrid_host_t *find_host(const char *name)
{
    return reinterpret_cast<simgrid_host_t *>(s4u::Host::by_name(name));
}

void list_links(GPtrArray *links)
{
    for (s4u::Link *link : state->engine->get_all_links())
        if (link->get_name() != "__loopback__")
            g_ptr_array_add(links, link);
}

const char *link_name(const simgrid_link_t *link)
{
    return reinterpret_cast<const s4u::Link *>(link)->get_cname();
}

link_facts_t link_facts(const simgrid_link_t *link)
{
    const auto *theirs = reinterpret_cast<const s4u::Link *>(link);
    link_facts_t facts = {};
    facts.bandwidth = theirs->get_bandwidth();
    facts.latency = theirs->get_latency();
    facts.is_fatpipe = theirs->get_sharing_policy() == s4u::Link::SharingPolicy::FATPIPE;
    return facts;
}

bool find_route(const simgrid_host_t *source, const simgrid_host_t *destination, GPtrArray *links, double *latency_p)
{
    std::vector<s4u::Link *> route;
    double latency = 0;
    try {
        guarded([&] {
            reinterpret_cast<const s4u::Host *>(source)->route_to(reinterpret_cast<const s4u::Host *>(destination),
                                                                  route, &latency);
        });
    } catch (const std::exception &) {
        return false;
    }
    for (s4u::Link *link : route)
        g_ptr_array_add(links, link);
    *latency_p = latency;
    return !route.empty() || latency > 0;
}

simgrid_link_t *new_link(bool is_fatpipe)
{
    if (!state->solver)
        state->solver = new SolverZone(state->engine);
    using Policy = s4u::Link::SharingPolicy;
    return reinterpret_cast<simgrid_link_t *>(state->solver->new_link(is_fatpipe ? Policy::FATPIPE : Policy::SHARED));
}

void set_bandwidth(simgrid_link_t *link, double bytes_per_second)
{
    reinterpret_cast<s4u::Link *>(link)->set_bandwidth(bytes_per_second / TICKS_A_SECOND);
}

void start_flow(const GPtrArray *links, int64_t bytes, void *owner)
{
    s4u::CommPtr comm = state->solver->start_flow(links, bytes);
    state->flows.emplace(comm.get(), Flow{comm, owner});
}

simtime_t next_end()
{
    double ticks = state->network->next_occurring_event(s4u::Engine::get_clock());
    if (state->flows.empty())
        return SIMTIME_NEVER;
    return simtime_from_seconds(std::max(ticks, 0.0) / TICKS_A_SECOND);
}

void advance(simtime_t duration, GPtrArray *ended)
{
    double now = s4u::Engine::get_clock();
    double until = now + static_cast<double>(duration) / SIMTIME_TICK;
    /* Late in a long run a double cannot tell picoseconds apart, and an end that is due must not be missed. */
    double next = state->network->next_occurring_event(now);
    if (next >= 0 && simtime_from_seconds(next / TICKS_A_SECOND) <= duration)
        until = std::max(until, now + next);
    state->engine->run_until(until);
    for (const s4u::Activity *activity : state->ended) {
        if (auto flow = state->flows.find(activity); flow != state->flows.end()) {
            g_ptr_array_add(ended, flow->second.owner);
            state->flows.erase(flow);
        }
    }
    state->ended.clear();
}

void visit_flows(void (*visit)(void *owner, double bytes_left))
{
    for (auto &[activity, flow] : state->flows)
        visit(flow.owner, flow.comm->get_remaining());
}

void cancel_flows()
{
    for (auto &[activity, flow] : state->flows)
        flow.comm->cancel();
    state->engine->run_until(s4u::Engine::get_clock());
    state->flows.clear();
    state->ended.clear();
}

} // namespace

const simgrid_t rmasim_simgrid = {load,          find_host,  list_links, link_name, link_facts,  find_route,  new_link,
                                  set_bandwidth, start_flow, next_end,   advance,   visit_flows, cancel_flows};
