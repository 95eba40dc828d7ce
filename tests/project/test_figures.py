import importlib

import matplotlib.pyplot as plt
import pytest
from run_all import SCRIPTS


@pytest.mark.parametrize("name", SCRIPTS)
@pytest.mark.sweep
def test_the_quick_figure_agrees_with_its_references(name, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # The other cores are running tests.
    figure, checks = importlib.import_module(name).draw(quick=True)
    plt.close(figure)
    assert checks
    assert [check for check in checks if not check.agrees] == []
