"""How the loops are compiled, and the pass over the weights that they all start with."""

from typing import Any

import numba
from numba import prange

from ..cases import Array

inlined = numba.njit(fastmath=True, error_model="numpy", cache=True)
loop = numba.njit(
    fastmath=True, error_model="numpy", cache=True, parallel=numba.config.NUMBA_NUM_THREADS > 1
)


@loop
def reciprocal_total(w: Array) -> Any:
    F = w.dtype.type
    total = F(0)
    for i in prange(len(w)):
        total += w[i]
    return F(1) / total
