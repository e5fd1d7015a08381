"""Models as JSON."""

import json

from pydantic import BaseModel


def json_text(model: BaseModel, indent: int | None = 2) -> str:
    """Returns the model as JSON, which `json.loads` reads back even if a file's name is not UTF-8."""
    text = json.dumps(model.model_dump(mode="json"), indent=indent, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode() + "\n"
