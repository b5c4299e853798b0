"""Python's timed waits, in a program that loads MPI late. It prints the microseconds that they took the rank."""
import ctypes
import os
import queue
import select
import threading
import time
from concurrent.futures import ThreadPoolExecutor

LIMIT = 0.02


def queue_stays_empty():
    try:
        queue.Queue().get(timeout=LIMIT)
    except queue.Empty:
        return True
    return False


def time_out_every_way():
    held = threading.Lock()
    held.acquire()
    for times_out in (lambda: not threading.Event().wait(LIMIT), lambda: not held.acquire(timeout=LIMIT),
                      queue_stays_empty, lambda: not any(select.select([], [], [], LIMIT)),
                      lambda: not time.sleep(LIMIT)):
        began = time.monotonic()
        assert times_out()
        assert time.monotonic() - began >= LIMIT * 0.999


time_out_every_way()
ticks = os.times().elapsed
mpi = ctypes.CDLL("libmpich.so.12")
mpi.MPI_Wtime.restype = ctypes.c_double
mpi.MPI_Init(None, None)
# From here on, the simulated clocks are far from the real ones.
time.sleep(1000)
assert 999 < os.times().elapsed - ticks < 1300

start = mpi.MPI_Wtime()
time_out_every_way()
elapsed = mpi.MPI_Wtime() - start
with ThreadPoolExecutor() as pool:
    pool.submit(time_out_every_way).result(timeout=200)
mpi.MPI_Finalize()
time_out_every_way()
print(round(elapsed * 1e6))
