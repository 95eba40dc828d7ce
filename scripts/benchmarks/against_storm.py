"""A first `solve` at γ = 1 beside Storm's sound methods (pip install stormpy).

    python scripts/benchmarks/against_storm.py FOLDER

FOLDER holds the model files named below. They are instances of the consensus, csma and wlan models
of the PRISM Benchmark Suite (Kwiatkowska, Norman and Parker, QEST 2012; CC BY 4.0), from
https://github.com/prismmodelchecker/prism-benchmarks. Neither side is timed building its model.
tabgym gets a new model for each run, so that everything it derives from one is counted.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import stormpy
from harness import report, require

import tabgym
from tabgym.mdp.model import Outcomes

# Storm's default precision, which is relative.
PRECISION = 1e-6


class Question(NamedTuple):
    """The best total of `reward` until `goal`, or with no reward the best chance of the goal."""

    file: str
    constants: str
    sense: str
    reward: str | None
    goal: str


QUESTIONS = (
    Question("coin4.nm", "K=4", "max", "steps", '"finished"'),
    Question("coin4.nm", "K=4", "min", "steps", '"finished"'),
    Question("coin4.nm", "K=4", "max", None, '"finished" & !"agree"'),
    Question("csma3_2.nm", "", "min", "time", '"all_delivered"'),
    Question("csma2_6.nm", "", "max", "time", '"all_delivered"'),
    Question("wlan3.nm", "COL=0", "min", "cost", "s1=12 & s2=12"),
    Question("wlan4.nm", "COL=0", "max", "time", "s1=12 & s2=12"),
)


def translated(model: object, at_goal: np.ndarray, question: Question) -> Callable[[], tabgym.MDP]:
    """A maker of Storm's model as an MDP, in which reaching the goal ends the episode."""
    groups, matrix = np.array(model.nondeterministic_choice_indices), model.transition_matrix
    entries = [(row, e.column, e.value) for row in range(groups[-1]) for e in matrix.get_row(row)]
    row, target, chance = (np.array(column) for column in zip(*entries, strict=True))
    state, n_actions = np.searchsorted(groups, row, "right") - 1, int(np.diff(groups).max())
    reward = at_goal[target].astype(float)
    if question.reward:
        paid, reward = model.reward_models[question.reward], np.zeros(len(row))
        if paid.has_state_rewards:
            reward += np.array(paid.state_rewards)[state]
        if paid.has_state_action_rewards:
            reward += np.array(paid.state_action_rewards)[row]
    reward *= ~at_goal[state] * (1 if question.sense == "max" else -1)
    pair, ends = state * n_actions + row - groups[state], at_goal[state] | at_goal[target]
    outcomes = Outcomes(pair, chance, target, reward, ends)
    return partial(tabgym.MDP, len(at_goal), n_actions, outcomes, model.initial_states[0])


def timed(job: Callable[[], object]) -> tuple[object, tuple[float, float]]:
    """A job's result, with its CPU and wall seconds."""
    cpu, wall = time.process_time(), time.perf_counter()
    return job(), (time.process_time() - cpu, time.perf_counter() - wall)


def race(folder: Path, question: Question, repeats: int = 5) -> np.ndarray:
    """Storm's median CPU and wall seconds, then tabgym's, taken in turns after a warm-up."""
    program = stormpy.parse_prism_program(str(folder / question.file))
    if question.constants:
        program, _ = stormpy.instantiate_constants(program, question.constants)
    kind = f'R{{"{question.reward}"}}' if question.reward else "P"
    text = f"{kind}{question.sense}=? [F {question.goal}]; {question.goal}"
    asked, goal = formulas = stormpy.parse_properties(text, program)
    model, sound = stormpy.build_model(program, formulas), stormpy.Environment()
    sound.solver().force_soundness = True
    at_goal = np.zeros(model.nr_states, bool)
    at_goal[list(stormpy.model_checking(model, goal).get_truth_values_vector())] = True
    make, seconds = translated(model, at_goal, question), []
    for _ in range(repeats + 1):
        result, theirs = timed(partial(stormpy.model_checking, model, asked, environment=sound))
        solution, ours = timed(partial(tabgym.solve, make(), 1))
        value = result.get_value(model.initial_states[0])
        gap = abs(abs(solution.start_value) - value)
        require(max(gap, solution.error_bound) <= PRECISION * value, str(question))
        seconds.append((theirs, ours))
    return np.median(seconds[1:], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where the PRISM model files are")
    folder, ratios = parser.parse_args().folder, []
    if missing := sorted({q.file for q in QUESTIONS if not (folder / q.file).is_file()}):
        parser.error(f"{folder} lacks {', '.join(missing)}")
    for question in QUESTIONS:
        theirs, ours = race(folder, question)
        ratios.append(theirs / ours)
        name = f"{question.file}, {question.sense} {question.reward or 'chance'}"
        for clock, ratio, seconds in zip(("CPU", "wall"), ratios[-1], ours, strict=True):
            report(f"{name}, {clock} time ({seconds:.3f} s)", ratio, 0.5)
    for clock, column in zip(("CPU", "wall"), np.transpose(ratios), strict=True):
        report(f"geometric mean, {clock} time", statistics.geometric_mean(column), 1.5)


if __name__ == "__main__":
    main()
