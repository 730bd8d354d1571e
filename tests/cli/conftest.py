import pytest

pytest.register_assert_rewrite("harness", "help_pages")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Each test works in a folder of its own, so that it can see every file a command leaves."""
    monkeypatch.chdir(tmp_path)
