"""Save pictures."""

from pathlib import Path

from matplotlib.figure import Figure

from birdhmm.core.errors import UsageError
from birdhmm.io.output.files import replacing


def picture_format(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in (".png", ".pdf", ".svg", ".jpg"):
        raise UsageError(f"{path}: a picture's name must end in .png, .pdf, .svg or .jpg")
    return suffix[1:]


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary, format=picture_format(path))
