"""Short names for the types of arrays, tables, environments and spaces."""

from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]
Env = gym.Env[Any, Any]
Space = gym.Space[Any]

# SciPy and pandas are slow to import, so only the functions that use them do.
if TYPE_CHECKING:
    import pandas
    import scipy.sparse

DataFrame: TypeAlias = "pandas.DataFrame"
Sparse: TypeAlias = "scipy.sparse.csr_array"
