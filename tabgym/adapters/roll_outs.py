"""Play episodes on any environment without disturbing the run that it is in."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from gymnasium import Env

from tabgym.adapters.adapted import Adapted
from tabgym.mdp.env import MDPEnv


@contextmanager
def env_set_aside(env: Env) -> Iterator[None]:
    """Lend `env` a fresh generator. On exit it has its own again, and a changing world its time."""
    core = env.unwrapped
    stream = core._np_random, core._np_random_seed
    moment = core.simulator.moment() if isinstance(core, MDPEnv) else None
    core._np_random = core._np_random_seed = None
    try:
        with core.generators_set_aside() if isinstance(core, Adapted) else nullcontext():
            yield
    finally:
        core._np_random, core._np_random_seed = stream
        if isinstance(core, MDPEnv):
            core.simulator.go_back(moment)
