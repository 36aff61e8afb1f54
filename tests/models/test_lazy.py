import ast
import builtins
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import storyforest
import storyforest_models
from storyforest_models.lazy import StandIn, lazy_imports, lazy_pattern


def run(source, **more):
    namespace = {"lazy_imports": lazy_imports, "lazy_pattern": lazy_pattern, **more}
    exec(source, namespace)
    return namespace


def test_a_module_is_imported_at_its_first_use_and_then_takes_its_place(tmp_path, monkeypatch):
    (tmp_path / "seldom_used.py").write_text("def double(number): return 2 * number")
    monkeypatch.syspath_prepend(tmp_path)
    names = run("with lazy_imports():\n import seldom_used as seldom\n from seldom_used import double")
    assert "seldom_used" not in sys.modules
    assert names["double"](number=2) == names["seldom"].double(2) == 4
    module = sys.modules.pop("seldom_used")
    assert names["seldom"] is module and names["double"] is module.double


def test_a_missing_module_fails_at_its_use_and_other_imports_are_as_before():
    before = builtins.__import__
    names = run("with lazy_imports():\n from nowhere_at_all import thing")
    assert builtins.__import__ is before
    with pytest.raises(ModuleNotFoundError):
        names["thing"]()


def test_another_thread_imports_as_usual_meanwhile():
    def ordinary():
        import json

        return json

    with ThreadPoolExecutor() as pool:
        names = run("with lazy_imports():\n got = pool.submit(work).result()", pool=pool, work=ordinary)
    assert names["got"] is json


def test_a_pattern_is_compiled_at_its_first_use():
    names = run("WORD = lazy_pattern('dam', flags)", flags=re.I)
    assert isinstance(names["WORD"], StandIn)
    assert names["WORD"].findall("Dam, dam") == ["Dam", "dam"]
    assert names["WORD"] == re.compile("dam", re.I)


def test_no_module_takes_a_stand_in_for_a_constant_or_a_type():
    """It would compare unequal, or fail only when an error is caught."""
    checked = 0
    for package in (storyforest, storyforest_models):
        for path in Path(package.__file__).parent.rglob("*.py"):
            if "\nwith lazy_imports()" not in (source := path.read_text("utf-8")):
                continue
            tree = ast.parse(source)
            imports = [line for block in tree.body if isinstance(block, ast.With) for line in block.body]
            lazy = {name.asname or name.name for line in imports for name in line.names}
            types = [
                node.type for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler) and node.type
            ]
            calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
            types += [call.args[1] for call in calls if ast.unparse(call.func) == "isinstance"]
            as_types = {name for each in types for name in re.findall(r"[\w.]+", ast.unparse(each))}
            assert not [name for name in lazy if name.isupper() or "." in name or name in as_types], path
            checked += 1
    assert checked
