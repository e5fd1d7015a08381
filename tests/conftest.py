import errno
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def read_only(tmp_path, monkeypatch):
    """A folder that refuses writes. Permissions do not bind root, so there the refusal is imitated."""
    (folder := tmp_path / "archive").mkdir(0o555)
    make_folder = os.mkdir

    def refusing(path, *arguments, **options):
        if folder in Path(path).absolute().parents:
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        make_folder(path, *arguments, **options)

    if os.access(folder, os.W_OK):
        monkeypatch.setattr(os, "mkdir", refusing)
    return folder
