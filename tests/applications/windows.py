"""Uses mpi4py's windows under each kind of epoch, and its pickled messages. Prints "ok" and the number of ranks."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
following, previous = (rank + 1) % size, (rank - 1) % size

win = MPI.Win.Allocate(8 * 8, 8, comm=world)
cells = memoryview(win.tomemory()).cast("q")
cells[:] = array("q", [0] * 8)

alternate = MPI.INT64_T.Create_vector(2, 1, 2).Commit()
values = array("q", [rank, -rank])
win.Fence()
win.Put(values, following, (4, 1, alternate))
win.Fence()
assert list(cells[4:7]) == [previous, 0, -previous]

fetched = array("q", [0])
win.Post(world.group.Incl([previous]))
win.Start(world.group.Incl([following]))
win.Get(fetched, following, 4)
win.Complete()
win.Wait()
assert fetched[0] == rank

win.Lock(0, MPI.LOCK_SHARED)
win.Fetch_and_op(array("q", [1]), fetched, 0)
win.Unlock(0)
assert sorted(world.allgather(fetched[0])) == list(range(size))

try:
    win.Unlock(0)
    raise AssertionError("an unlock without a lock must fail")
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RMA_SYNC
win.Free()

host = world.Split_type(MPI.COMM_TYPE_SHARED)
shared = MPI.Win.Allocate_shared(8, 8, comm=host)
shared.Fence()
memoryview(shared.tomemory()).cast("q")[0] = rank
shared.Fence()
assert memoryview(shared.Shared_query(0)[0]).cast("q")[0] == host.bcast(rank)
shared.Free()

assert world.sendrecv({"from": rank}, following, source=previous) == {"from": previous}
if rank == 0:
    print("ok", size)
