"""Solves -u'' = 2 on (0, 1) with PETSc. Central differences give its solution, x (1 - x), exactly. Prints "ok RANKS"."""
import sys

import petsc4py

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402

POINTS = 63
STEP = 1 / (POINTS + 1)

matrix = PETSc.Mat().createAIJ((POINTS, POINTS), nnz=(3, 2))
rows = range(*matrix.getOwnershipRange())
for row in rows:
    for column, value in ((row - 1, -1), (row, 2), (row + 1, -1)):
        if 0 <= column < POINTS:
            matrix[row, column] = value
matrix.assemble()

solution, load = matrix.createVecs()
load.set(2 * STEP**2)
solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setType("cg")
solver.getPC().setType("jacobi")
solver.setTolerances(rtol=1e-12)
solver.solve(load, solution)

for row, value in zip(rows, solution.array):
    x = (row + 1) * STEP
    assert abs(value - x * (1 - x)) < 1e-9, (row, value)
PETSc.Sys.Print("ok", PETSc.COMM_WORLD.size)
