"""Importing this registers the worlds with Gymnasium, without loading them."""

import gymnasium as gym

__all__: list[str] = []

# name: (constructor, time limit). The worlds that never end have a limit, to have episodes.
_WORLDS = {
    "CliffWalking": ("cliff_walking:cliff_walking", None),
    "DynaMaze": ("mazes:dyna_maze", None),
    "BlockingMaze": ("mazes:blocking_maze", None),
    "ShortcutMaze": ("mazes:shortcut_maze", None),
    "FourRooms": ("four_rooms:four_rooms", None),
    "Racetrack": ("racetrack:Racetrack", None),
    "FrozenLake": ("frozen_lake:lake_4x4", 100),
    "FrozenLake8x8": ("frozen_lake:lake_8x8", 200),
    "FrozenLakeRandom": ("frozen_lake:random_lake", None),
    "Gridworld5x5": ("gridworlds:gridworld_5x5", 200),
    "Gridworld4x4": ("gridworlds:gridworld_4x4", None),
    "WindyGridworld": ("windy_gridworld:windy_gridworld", None),
    "WindyGridworldKing": ("windy_gridworld:with_kings_moves", None),
    "WindyGridworldStochastic": ("windy_gridworld:with_stochastic_wind", None),
    "RandomWalk5": ("random_walk:five_states", None),
    "RandomWalk19": ("random_walk:nineteen_states", None),
    "RandomWalk1000": ("long_walk:RandomWalk1000", None),
    "Baird": ("baird:Baird", 200),
    "MaximizationBias": ("maximization_bias:MaximizationBias", None),
    "Bandit": ("bandit:Bandit", None),
    "ShortCorridor": ("short_corridor:ShortCorridor", 1000),
    "Blackjack": ("blackjack:Blackjack", None),
    "RiverSwim": ("river_swim:RiverSwim", 200),
    "DeepSea": ("deep_sea:DeepSea", None),
    "Forest": ("forest:Forest", 100),
    "Gambler": ("gambler:Gambler", None),
    "JacksCarRental": ("car_rental:JacksCarRental", 200),
    "Inventory": ("inventory:Inventory", 200),
    "AccessControl": ("access_control:AccessControl", 200),
    "Grid": ("own_map:map_world", None),
}

for _name, (_constructor, _limit) in _WORLDS.items():
    gym.register(
        f"tabgym/{_name}-v0",
        f"tabgym.envs.worlds.{_constructor}",
        max_episode_steps=_limit,
        disable_env_checker=True,  # Our tests check each world, and the wrapper slows every step.
        vector_entry_point=f"tabgym.envs.vector:{_name}",
    )
