// The timed waits of C++. It prints a line for each fault, and last the microseconds that all took.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <future>
#include <mpi.h>
#include <mutex>
#include <shared_mutex>
#include <thread>
#if __cplusplus >= 202002L
#include <semaphore>
#endif

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using std::chrono::system_clock;

static int faults;

static void expect(bool holds, const char *what)
{
    if (!holds) {
        std::printf("fault: %s\n", what);
        faults++;
    }
}

#define TIMES_OUT(call) \
    (began = steady_clock::now(), expect(call, #call), expect(steady_clock::now() - began >= 20ms, #call))

// 14 waits of 20 ms.
static void time_out_every_way(std::timed_mutex &held, std::shared_timed_mutex &held_shared)
{
    steady_clock::time_point began;
    std::mutex mutex;
    std::unique_lock<std::mutex> lock(mutex);
    std::condition_variable condition;
    TIMES_OUT(condition.wait_for(lock, 20ms) == std::cv_status::timeout);
    TIMES_OUT(condition.wait_until(lock, steady_clock::now() + 20ms) == std::cv_status::timeout);
    TIMES_OUT(!condition.wait_until(lock, system_clock::now() + 20ms, [] { return false; }));
    std::promise<void> promise;
    std::future<void> future = promise.get_future();
    TIMES_OUT(future.wait_for(20ms) == std::future_status::timeout);
    TIMES_OUT(future.wait_until(system_clock::now() + 20ms) == std::future_status::timeout);
    TIMES_OUT(!held.try_lock_for(20ms));
    TIMES_OUT(!held.try_lock_until(system_clock::now() + 20ms));
    TIMES_OUT(!held_shared.try_lock_shared_for(20ms));
    TIMES_OUT((std::this_thread::sleep_until(steady_clock::now() + 20ms), true));
    TIMES_OUT((std::this_thread::sleep_until(system_clock::now() + 20ms), true));
#if __cplusplus >= 202002L
    std::counting_semaphore<4> small(0); // on a futex
    TIMES_OUT(!small.try_acquire_for(20ms));
    TIMES_OUT(!small.try_acquire_until(system_clock::now() + 20ms));
    std::binary_semaphore binary(0);
    TIMES_OUT(!binary.try_acquire_for(20ms));
    TIMES_OUT(!binary.try_acquire_until(steady_clock::now() + 20ms));
#endif
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    std::timed_mutex held;
    std::shared_timed_mutex held_shared;
    std::promise<void> holds, finished;
    std::thread holder([&] {
        const std::scoped_lock lock(held, held_shared);
        holds.set_value();
        finished.get_future().wait();
    });
    holds.get_future().wait();

    const double began = MPI_Wtime();
    time_out_every_way(held, held_shared);
    const double elapsed = MPI_Wtime() - began;
    std::thread([&] { time_out_every_way(held, held_shared); }).join();
    auto sleeper = std::async(std::launch::async, [] { std::this_thread::sleep_for(50ms); });
    expect(sleeper.wait_for(200s) == std::future_status::ready, "a future that becomes ready");

    finished.set_value();
    holder.join();
    MPI_Finalize();
    std::printf("%.0f\n", elapsed * 1e6);
    return faults > 0;
}
