"""The manual's notebooks, run in a real kernel."""

import nbformat
import pytest
from helpers import ROOT
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

NOTEBOOKS = sorted((ROOT / "docs" / "notebooks").glob("*.ipynb"))
WITH_PROGRESS = """
for seed in range(3):
    tabgym.train(agent, env, episodes=2, seed=seed, progress=True)
tabgym.solve(env, gamma=0.9, progress=True)
tabgym.compare(env, QLearning, episodes=2, seeds=2, engine="python", progress=True);
"""


def code_cells(path):
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_without_outputs(path):
    assert not any(cell.outputs or cell.execution_count for cell in code_cells(path))


def test_the_notebooks_run_cleanly_and_show_tables_and_pictures(monkeypatch, tmp_path):
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):  # The user's own settings play no part.
        monkeypatch.setenv(name, str(tmp_path))
    # Starting a kernel is slow, so they share one, which forgets its variables between them.
    cells, showing = [], []
    for path in NOTEBOOKS:
        setup, *rest = code_cells(path)
        cells += [new_code_cell("%reset -f"), setup, *rest]
        showing += rest
    cells.append(new_code_cell(WITH_PROGRESS))
    for number, cell in enumerate(cells):
        cell.id = str(number)
    ran = NotebookClient(new_notebook(cells=cells), timeout=300).execute().cells

    assert showing
    for cell in ran:
        # A warning would arrive as a stream. A progress bar that has gone leaves empty text.
        assert not [output for output in cell.outputs if output.output_type == "stream"]
        shown = [output.data for output in cell.outputs if any(output.data.values())]
        assert all(data.keys() & {"text/html", "image/png", "image/gif"} for data in shown)
        assert shown or cell.id not in [each.id for each in showing], cell.source
    (bar,) = ran[-1].outputs
    assert bar.data["text/plain"] == "Comparing 100%"
