"""Where the files of `resources/` are."""

from pathlib import Path


def resource(name: str) -> Path:
    """A wheel holds them inside the package, and a checkout beside it."""
    package = Path(__file__).parent
    packaged = package / "resources" / name
    return packaged if packaged.exists() else package.parent / "resources" / name
