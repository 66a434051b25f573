"""Write files and folders atomically, so that a killed job or a full disk leaves the earlier output whole."""

import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from birdhmm.core.errors import InputError, UsageError
from birdhmm.io.output.ownership import claiming, current_claim, record_output, require_replaceable
from birdhmm.io.output.receipts import keep_receipt, receipt_for, visible_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_output(path: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """Raise InputError for an output that is one of the inputs, may not be replaced, or cannot be written.

    Call it before the work begins. A path of None is standard output, and always passes.
    """
    if path is None:
        return
    if path.exists():
        if not path.is_file():
            raise UsageError(f"{path}: the output must be an ordinary file")
        listed = (Path(other, name) for other in inputs if other for name in ("", "wav.scp", "segments", "utt2spk"))
        if any(os.path.exists(other) and path.samefile(other) for other in listed):
            raise UsageError(f"{path}: the output is also an input; choose another name")
    require_replaceable(path)
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot write in {folder}")


def write_text(path: Path | None, text: str) -> None:
    """Write UTF-8 text to a file, or to standard output if `path` is None."""
    if path is None:
        sys.stdout.write(text)
        return
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def picture_format(path: Path) -> str:
    """The matplotlib format that a path's suffix names. Raises UsageError for any other suffix."""
    if (suffix := path.suffix.lower()) not in (".png", ".pdf", ".svg", ".jpg"):
        raise UsageError(f"{path}: a picture's name must end in .png, .pdf, .svg or .jpg")
    return suffix[1:]


def save_figure(figure: "Figure", path: Path) -> None:
    """Write a figure in the format that the path's suffix names."""
    with replacing(path) as temporary:
        figure.savefig(temporary, format=picture_format(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, which becomes `path` only if the block succeeds."""
    target = path.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        require_replaceable(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        require_replaceable(path)  # again, since the block may have taken hours
        record_output(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of an earlier output in `folder` if the block succeeds.

    With --force they go in among whatever is there, and nothing else is deleted.
    """
    claim = current_claim()

    def earlier_output() -> list[Path]:
        if folder.is_dir() and (receipt := receipt_for(folder)) and receipt.kind == claim.kind:
            return visible_files(folder)
        if folder.exists() and not (folder.is_dir() and (claim.force or not visible_files(folder))):
            raise UsageError(
                f"{folder}: not an empty folder, nor one that is still as birdhmm {claim.kind} wrote it; "
                "choose another, or use --force to write into it"
            )
        return []

    earlier_output()
    with scratch_beside(folder / "new") as scratch:
        with claiming(None):
            yield scratch
        outdated = earlier_output()
        keep_receipt(folder, scratch, claim.kind)
        for name in outdated:
            (folder / name).unlink()
        for name in visible_files(scratch):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)
        for emptied in {folder / name.parent for name in outdated}:
            if not any(emptied.iterdir()):
                emptied.rmdir()


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a temporary folder on the output's disk, since a cluster node's own may be small."""
    folder = path.resolve().parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".part", ".", folder, ignore_cleanup_errors=True) as name:
            yield Path(name)
    except OSError as error:
        raise cannot_write(path, error) from None


def cannot_write(path: Path, error: OSError) -> InputError:
    """The one-line error for a failure to write `path`."""
    return InputError(f"{path}: cannot write: {os.strerror(error.errno) if error.errno else error}")
