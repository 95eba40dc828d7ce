"""A decision problem from a transition function: when should a wearing machine be repaired?

tabgym solve envs/machine_repair.py:machine_repair --gamma 0.95 -o repair_cost=12
"""

import tabgym

INCOME = {"new": 10.0, "used": 8.0, "worn": 4.0, "broken": 0.0}
NEXT_WORSE = {"new": "used", "used": "worn", "worn": "broken"}


def machine_repair(wear: float = 0.3, repair_cost: float = 6.0) -> tabgym.MDP:
    def transitions(condition: str, action: str) -> list[tuple[float, str, float, bool]]:
        """(probability, next state, reward, terminated) for each thing that can happen."""
        if action == "repair":
            return [(1.0, "new", -repair_cost, False)]
        if condition == "broken":
            return []  # A broken machine cannot run, so the action is not legal.
        income = INCOME[condition]
        return [(1 - wear, condition, income, False), (wear, NEXT_WORSE[condition], income, False)]

    return tabgym.MDP.from_function(transitions, list(INCOME), ["run", "repair"], start="new")
