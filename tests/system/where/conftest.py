import pytest

from harness.tree import Tree


@pytest.fixture
def tree(cudaq, tmp):
    return Tree(cudaq, tmp / "root")
