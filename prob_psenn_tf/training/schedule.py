"""How long a head trains, on which batches, and at what rate."""

import dataclasses
import math


@dataclasses.dataclass(frozen=True)
class Schedule:
    """The fields are a config's of the same names."""

    epochs: int
    batch_size: int
    min_steps: int | None
    learning_rate: float
    schedule: str
    weight_decay: float
    class_weight: str
    seed: int

    def steps(self, examples: int) -> int:
        """Of the whole run. An epoch is a pass over the examples, or more to reach `min_steps`."""
        least = math.ceil((self.min_steps or 0) / self.epochs)
        return self.epochs * max(math.ceil(examples / self.batch_size), least)
