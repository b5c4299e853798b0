"""Spends its time on waiting for small gets."""
from array import array

from mpi4py import MPI


def read(win, value, target):
    win.Get(value, target)
    win.Flush(target)  # [costly]


def gather_values(world):
    win = MPI.Win.Allocate(8, comm=world)
    value, target = array("q", [0]), (world.rank + 1) % world.size
    win.Lock_all()
    read(win, value, target)
    for _ in range(500):
        read(win, value, target)  # [caller]
    win.Unlock_all()
    win.Free()


gather_values(MPI.COMM_WORLD)
