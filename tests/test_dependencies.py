"""Every import is declared, and the container pins every package that it installs."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.paths import ROOT, TESTS

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
# These run in environments of their own, each with a requirements.txt.
ELSEWHERE = (TESTS / "corpus" / "projects", TESTS / "hosts" / "drivers" / "frameworks")


def names(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


def own_files(folder):
    for path in folder.iterdir():
        if path.suffix == ".py":
            yield path
        elif path.is_dir() and path not in ELSEWHERE and not path.name.startswith((".", "node_modules")):
            yield from own_files(path)


def imported_modules(files):
    modules = set()
    for node in (node for path in files for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            modules.add(node.module.partition(".")[0])
    return modules - sys.stdlib_module_names - {"debug_server", "tests"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folders", "extras"),
    [(["debug_server"], ["browser"]), (["tests", "docs"], EXTRAS)],
    ids=["package", "tests"],
)
def test_every_import_is_declared(folders, extras):
    declared = names([*PROJECT["dependencies"], *(each for extra in extras for each in EXTRAS[extra])])
    installed = packages_distributions()
    modules = imported_modules(path for folder in folders for path in own_files(ROOT / folder))
    # Only pytest loads the plugin that imports it.
    undeclared = {module for module in modules - {"pytest"} if not names(installed.get(module, [])) & declared}
    assert "pydantic" in modules and undeclared == set()


def test_the_container_pins_each_dependency_within_its_range():
    lines = (ROOT / "docker" / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.lstrip().startswith("#")]
    assert all([each.operator for each in pin.specifier] == ["=="] for pin in pins)
    assert not any("://" in line for line in lines)
    for wanted in map(Requirement, PROJECT["dependencies"]):
        versions = [
            each.version for pin in pins if pin.name == canonicalize_name(wanted.name) for each in pin.specifier
        ]
        assert versions and all(map(wanted.specifier.contains, versions)), f"{wanted}: see docker/constraints.txt"
