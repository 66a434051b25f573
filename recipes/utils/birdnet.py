"""BirdNET 2.4 on one thread, as a baseline to compare with. Its labels file lies beside the model."""

import warnings
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter

RATE_HZ, PIECE = 48_000, 144_000  # the model takes 3 s at a time
warnings.filterwarnings("ignore", ".*experimental_preserve_all_tensors")  # it is the only way to the embedding


class BirdNet:
    """A TensorFlow Lite model of BirdNET."""

    def __init__(self, model: str | Path, *, embeddings: bool = False) -> None:
        """`embeddings` allows `embedding` to be called, and makes the model slower."""
        lines = next(Path(model).parent.glob("*V2.4_Labels.txt")).read_text("utf-8").splitlines()
        self.labels = [line.split("_") for line in lines]  # a scientific and a common name
        self._numbers = {name: number for number, names in enumerate(self.labels) for name in names}
        self._interpreter = Interpreter(str(model), num_threads=1, experimental_preserve_all_tensors=embeddings)
        self._interpreter.allocate_tensors()
        [model_input], [model_output] = self._interpreter.get_input_details(), self._interpreter.get_output_details()
        self._input, self._output = model_input["index"], model_output["index"]

    def classes_of(self, rows: list[dict[str, str]]) -> dict[str, int | None]:
        """BirdNET's class, or None, for each species of a manifest, by that name or by a common_name column."""
        return {
            r["species"]: self._numbers.get(r["species"], self._numbers.get(r.get("common_name", ""))) for r in rows
        }

    def logits(self, piece: Any) -> Any:
        """The logit of each class, for float32 samples of shape (PIECE,)."""
        self._interpreter.set_tensor(self._input, piece[None])
        self._interpreter.invoke()
        return self._interpreter.get_tensor(self._output)[0]

    def embedding(self) -> Any:
        """The embedding of the piece last given to `logits`."""
        return self._interpreter.get_tensor(self._output - 1)[0]
