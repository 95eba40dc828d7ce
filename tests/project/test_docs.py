import re
import shlex
import shutil

import gymnasium as gym
import matplotlib.pyplot as plt
import pytest
from helpers import ROOT

from tabgym.agents import AGENTS
from tabgym.cli import main
from tabgym.planning import METHODS
from tabgym.viewer.app import App

PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def like_a_clone(in_empty_folder, monkeypatch):
    for folder in ("envs", "agents"):
        shutil.copytree(ROOT / folder, folder)

    def glance(app, close_when_finished):
        app.frame(0.1), app.frame(0.1), app.window.close()

    monkeypatch.setattr(App, "run", glance)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_prints_what_its_comments_say(page, capsys):
    names = {"__name__": "page"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
        printed = capsys.readouterr().out.splitlines()
        for promised in re.findall(r"^print\(.*\)  # (.*)", block, re.MULTILINE):
            assert promised in printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")])
def test_the_commands_succeed(page):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("tabgym "):
            assert main(shlex.split(line)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", PAGES[page])
    ):
        path = (ROOT / page).parent / target
        assert path.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_everything_is_listed():
    worlds = [spec.name for spec in gym.registry.values() if spec.namespace == "tabgym"]
    agents = [cls.__name__ for cls in AGENTS.values()]
    for page, names in (("environments", worlds), ("algorithms", agents), ("planning", METHODS)):
        assert [name for name in names if f"| `{name}` |" not in PAGES[f"docs/{page}.md"]] == []
