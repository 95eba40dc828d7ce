import inspect
import pkgutil
import re
import shlex
import shutil

import gymnasium as gym
import matplotlib.pyplot as plt
import pytest
import typer.main
from helpers import ROOT, tiny

from tabgym.agents import AGENTS
from tabgym.agents.settings import settings_of
from tabgym.cli import app, main
from tabgym.planning import METHODS
from tabgym.viewer.app import App

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}

# A block of Python, and the output that the page may show after it.
EXAMPLE = re.compile(
    r"^```python\n(.*?)^```(?:\s+This prints:\s+```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


@pytest.fixture
def like_a_clone(in_empty_folder, monkeypatch):
    for folder in ("envs", "agents"):
        shutil.copytree(ROOT / folder, folder)

    def glance(app, close_when_finished):
        app.frame(0.1), app.frame(0.1), app.window.close()

    monkeypatch.setattr(App, "run", glance)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    yield
    plt.close("all")


@pytest.mark.usefixtures("like_a_clone")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_prints_what_the_page_says(page, capsys):
    names = {"__name__": "page"}
    for block, shown in EXAMPLE.findall(PAGES[page]):
        exec(compile(block, page, "exec"), names)
        printed = capsys.readouterr().out.splitlines()
        comments = re.findall(r"^ *print\(.*\)  # (.*)", block, re.MULTILINE)
        for promised in [*comments, *shown.splitlines()]:
            pattern = ".*".join(map(re.escape, promised.split("...")))
            assert any(re.fullmatch(pattern, line) for line in printed), (promised, printed)


@pytest.mark.usefixtures("like_a_clone")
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
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_every_page_is_in_the_sites_menu():
    menu = re.findall(r"\S+\.md$", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(f"docs/{page}" for page in menu) == sorted(p for p in PAGES if "/" in p)


def test_everything_is_listed():
    worlds = [spec.name for spec in gym.registry.values() if spec.namespace == "tabgym"]
    agents = [cls.__name__ for cls in AGENTS.values()]
    commands = [f"tabgym {name}" for name in typer.main.get_command(app).commands]
    for page, names in (
        ("environments", worlds),
        ("algorithms", agents),
        ("reference/solvers", METHODS),
        ("reference/commands", commands),
    ):
        assert [name for name in names if f"| `{name}` |" not in PAGES[f"docs/{page}.md"]] == []


@pytest.mark.parametrize("cls", AGENTS.values())
def test_the_api_reference_shows_every_public_member_of_an_agent(cls):
    """A member is on the page, or in the entry made from the agent's keywords and docstrings."""
    page = PAGES["docs/api/agents.md"]
    listed = re.findall(r"^::: \S+|members: \[[^]]+|`[^`]+`", page, re.MULTILINE)
    shown = set(re.findall(r"\w+", " ".join(listed))) | set(settings_of(cls))
    for base in cls.__mro__[:-1]:
        shown |= set(re.findall(r"^ +(\w+): ", base.__doc__ or "", re.MULTILINE))
        if base in AGENTS.values():
            shown |= {name for name, member in vars(base).items() if is_documented(member)}
    assert [name for name in dir(tiny(cls)) if name[0] != "_" and name not in shown] == []


def is_documented(member):
    return (inspect.isfunction(member) or isinstance(member, property)) and member.__doc__


def public_names(module):
    """The dotted names in a module's `__all__`, and in those of the modules that it lists."""
    for name in module.__all__:
        value = getattr(module, name)
        yield from public_names(value) if inspect.ismodule(value) else [f"{module.__name__}.{name}"]


def test_the_api_reference_has_every_public_name():
    entries = re.findall(r"^::: (.*)", "".join(PAGES.values()), re.MULTILINE)
    documented = [pkgutil.resolve_name(entry) for entry in entries]
    modules = ("tabgym", "tabgym.advice", "tabgym.compiler", "tabgym.experiments")
    names = [name for module in modules for name in public_names(pkgutil.resolve_name(module))]
    assert "tabgym.agents.QLearning" in names
    assert [name for name in names if pkgutil.resolve_name(name) not in documented] == []


def test_the_workflow_runs_the_readmes_test_commands():
    workflow = (ROOT / ".github/workflows/tests.yml").read_text(encoding="utf-8")
    commands = re.findall(r"^.*pip install.*pytest$", PAGES["README.md"], re.MULTILINE)
    assert [f"run: {command}\n" in workflow for command in commands] == [True, True]
