"""Holds the table of imports in docs/architecture.md to the code."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = "keras_uncertainty"
#: The folders that setup.cfg maps into the package.
MAPPED = ("zoo", "cli", "exported_models")


def documented():
    """Return what each folder or module may import, and the modules that any may."""
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    section = page.partition("\n## Imports\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|(.*)\|$", section, re.M)
    table = {name: set(names(right)) for left, right in rows for name in names(left)}
    [common] = re.findall(r"^Any part may import ([^.]*)\.", section, re.M)
    return table, set(names(common))


def names(text):
    return re.findall(r"`(\w+)`", text)


def imported_names(path, package):
    """Yield the dotted name of all that a file imports, within functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def real_imports():
    """Return the other top-level folders and modules that each one imports."""
    files = {p: p.relative_to(ROOT / PACKAGE) for p in (ROOT / PACKAGE).rglob("*.py")}
    files |= {p: p.relative_to(ROOT) for folder in MAPPED for p in (ROOT / folder).rglob("*.py")}
    found = {Path(relative.parts[0]).stem: set() for relative in files.values()}
    for path, relative in files.items():
        own = Path(relative.parts[0]).stem
        for name in imported_names(path, ".".join([PACKAGE, *relative.parts[:-1]])):
            top, _, rest = name.partition(".")
            if top == PACKAGE:
                part = rest.partition(".")[0]
                found[own] |= {part if part in found else "__init__"} - {own}
    return found


def test_the_table_has_every_import_and_no_other():
    table, common = documented()
    real = real_imports()
    assert {name: real.pop(name) - common for name in common} == {name: set() for name in common}
    assert {name: imports - common for name, imports in real.items()} == table


def test_the_imports_have_no_cycle():
    TopologicalSorter(real_imports()).prepare()


def test_the_library_imports_nothing_from_the_folders_beside_it():
    for name, imports in real_imports().items():
        assert name in MAPPED or imports.isdisjoint(MAPPED), name
