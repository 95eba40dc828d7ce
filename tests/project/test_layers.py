import ast

from helpers import ROOT

# From the bottom up. Packages on one line never import each other.
LAYERS = [
    "arrays errors progress",
    "checks files drawing",
    "compiler policies spaces user_code",
    "rng",
    "priority_queue schedules mdp",
    "envs agents planning",
    "training",
    "experiments viewer",
    "plots",
    "cli",
    "__init__ __main__",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
# Results.plot is a shorthand that loads the plots when it is called.
ALLOWED = {("experiments", "plots")}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_each_layer_imports_only_from_those_below():
    edges = {
        (path.relative_to(ROOT).parts[1].removesuffix(".py"), [*name.split("."), "cli"][1])
        for path in (ROOT / "tabgym").rglob("*.py")
        for name in imported_by(path)
        if name.split(".")[0] == "tabgym"
    }
    assert ("training", "agents") in edges
    upward = {(low, high) for low, high in edges if low != high and LEVELS[low] <= LEVELS[high]}
    assert upward == ALLOWED


def test_only_the_compiler_imports_llvm():
    users = {
        path.relative_to(ROOT).parts[1]
        for path in (ROOT / "tabgym").rglob("*.py")
        if any(name.startswith("llvmlite") for name in imported_by(path))
    }
    assert users == {"compiler"}
