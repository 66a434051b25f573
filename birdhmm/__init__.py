"""Name bird species in field recordings with hidden Markov models of their syllables."""

from typing import TYPE_CHECKING

from birdhmm.core.errors import InputError

if TYPE_CHECKING:
    from birdhmm.api import Recogniser, SongAnnotator, load, load_annotator, train, train_annotator

__all__ = [
    "InputError",
    "Recogniser",
    "SongAnnotator",
    "__version__",
    "load",
    "load_annotator",
    "train",
    "train_annotator",
]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """The library is imported on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'birdhmm' has no attribute '{name}'")
    from birdhmm import api

    return getattr(api, name)
