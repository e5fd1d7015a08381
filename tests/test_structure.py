from graphlib import TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("hsiviewer", cache_dir=None)


def test_no_import_cycle_is_left_even_for_type_checking(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def test_nothing_inside_the_package_imports_its_root(graph):
    assert not graph.find_modules_that_directly_import("hsiviewer")
