"""What one fit leaves for the next, so that moving a slider redoes only the steps that it affects."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memory:
    """Each step keeps its latest answer, beside the inputs that gave it."""

    def __init__(self) -> None:
        self._steps: dict[Hashable, tuple[object, Any]] = {}

    def recall(self, step: Hashable, inputs: object, compute: Callable[[], Value]) -> Value:
        if not self.knows(step, inputs):
            self._steps[step] = inputs, compute()
        answer: Value = self._steps[step][1]
        return answer

    def knows(self, step: Hashable, inputs: object) -> bool:
        return step in self._steps and self._steps[step][0] == inputs

    def latest(self, step: Hashable) -> Any:
        """The step's last answer, whatever its inputs were, or None."""
        return self._steps.get(step, (None, None))[1]
