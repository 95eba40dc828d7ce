import numpy as np
import pytest
from helpers import tiny

from tabgym.agents import QLearning
from tabgym.compiler import Program, inverse_power
from tabgym.schedules import by_visits, exponential, linear


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (linear(1, 0.2, steps=8), 0.6),
        (linear(1, 0.2, steps=2), 0.2),
        (linear(1, 0.2, episodes=8), 0.8),
        (exponential(1, decay=0.5), 1 / 16),
        (exponential(1, 0.2, decay=0.5, per="episode"), 0.4),
        (by_visits(power=1), 1 / 9),
        (by_visits(0.6, power=0.5), 0.2),
    ],
)
def test_values(schedule, expected):
    assert schedule.at(steps=4, episodes=2, visits=9) == pytest.approx(expected)


def test_one_over_visits_gives_each_pair_its_sample_average():
    agent = tiny(QLearning, actions=2, alpha=by_visits(power=1))
    for action, reward in [(0, 3), (1, 10), (0, 5), (0, 10), (1, 20)]:
        agent.update(0, action, reward, 1, True, False)
    assert agent.q[0] == pytest.approx([6, 15])


def test_the_first_step_uses_the_start_of_a_schedule():
    agent = tiny(QLearning, alpha=linear(1, 0, steps=2))
    for reward in (4, 8, 100):
        agent.update(0, 0, reward, 1, True, False)
    assert agent.q[0, 0] == 6


def test_epsilon_by_visits_counts_visits_to_the_state():
    agent = tiny(QLearning, actions=2, epsilon=by_visits(power=1))
    for action in (0, 1, 0):
        agent.update(0, action, 0, 1, True, False)
    assert [agent._explorer.parameter(agent, state) for state in (0, 1)] == [0.25, 1]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: linear(1, 0), "steps= or episodes="),
        (lambda: exponential(1, decay=2), "decay"),
        (lambda: by_visits(power=0), "power"),
        (lambda: tiny(QLearning, epsilon=linear(2, 0, steps=5)), "epsilon"),
    ],
)
def test_nonsense_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize("power", [0.6, 0.7])
def test_compiled_powers_are_pythons_inside_and_outside_the_table(power):
    def fill(results, counts, power):
        for place, count in enumerate(counts):
            results[place] = inverse_power(count, power)

    counts, results = np.array([1, 2, 999, 2**22 - 1, 2**22, 10**12] * 2), np.zeros(12)
    with Program(fill, results, counts, power).bound() as call:
        call()
    assert results.tolist() == [float(count) ** -power for count in counts]
