"""Options that several commands share, and the objects that are built from their values."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from birdhmm.core.errors import UsageError

if TYPE_CHECKING:
    from birdhmm.core.config import Settings
    from birdhmm.core.parallel import Shard
    from birdhmm.core.recording import Recording
    from birdhmm.frontend.analysis import AnalysedRecording, FrontEnd
    from birdhmm.io.tables.selection import Selection
    from birdhmm.stages.stored import Segment

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

PATH = click.Path(path_type=Path, readable=False)


class Number(click.FloatRange):
    """A range of floats that also refuses NaN and infinity."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


_SHARED: dict[str, Decorator] = {
    "config": click.option(
        "--config",
        multiple=True,
        metavar="FILE",
        help="A preset (default, paper, extended) or a YAML file; later ones add to it.",
    ),
    "overrides": click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one setting."),
    "where": click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=A,B",
        help="Keep these rows; COLUMN!=A drops them, and 'COLUMN>1' (or <, >=, <=) compares.",
    ),
    "label_column": click.option("--label-column", metavar="NAME", help="The column to use in place of species."),
    "labels_from": click.option(
        "--labels",
        "labels_from",
        type=click.Choice(["folders", "annotations"]),
        help="Which gives the labels, in a folder that has both subfolders and annotation files.",
    ),
    "segments": click.option("--segments", type=PATH, help="A manifest, as from subset: use these stretches alone."),
    "channel": click.option("--channel", type=click.IntRange(1), help="Analyse only this channel, counted from 1."),
    "detector": click.option("--detector", type=PATH, help="An archive from train-detector, in place of the built-in."),
    "jobs": click.option("--jobs", "-j", type=click.IntRange(1), help="Processes.  [default: the CPUs available]"),
    "part": click.option("--shard", "part", metavar="K/N", help="Do only part K of N, from 1."),
}
# Groups of names for `shared_options`.
SETTINGS = ("config", "overrides")
SELECTION = ("where", "label_column")
BATCH = ("jobs", "part")


@dataclass(frozen=True)
class Shared:
    """The values of the shared options. One that a command does not take keeps its default."""

    config: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    label_column: str | None = None
    labels_from: str | None = None
    segments: Path | None = None
    channel: int | None = None
    detector: Path | None = None
    jobs: int | None = None
    part: str | None = None

    @property
    def selection(self) -> Selection:
        """The recordings and labels that --where, --label-column and --labels choose."""
        from birdhmm.io.tables.selection import Condition, Selection

        return Selection(tuple(map(Condition.parse, self.where)), self.label_column, self.labels_from)

    @property
    def shard(self) -> Shard:
        """The part of the work that --shard names, or all of it."""
        from birdhmm.core.parallel import Shard

        number, _, count = (self.part or "1/1").partition("/")
        if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
            raise UsageError(f"--shard {self.part}: write K/N with K from 1 to N, such as 2/8")
        return Shard(int(number), int(count))

    def settings(self, base: Settings | None = None) -> Settings:
        """`base` or the defaults, then each --config in turn, then --set and --channel."""
        from birdhmm.core.config import load_settings

        channel = [f"audio.channel={self.channel}"] if self.channel else []
        for config in self.config[:-1]:
            base = load_settings(config, base=base)
        return load_settings(self.config[-1] if self.config else None, [*self.overrides, *channel], base=base)

    def overriding(self, key: str, value: object) -> Shared:
        """As if `--set key=value` came last. None, for an option that was not given, changes nothing."""
        return self if value is None else replace(self, overrides=(*self.overrides, f"{key}={value}"))

    def new_front_end(self) -> FrontEnd:
        """The front end for a command that starts from audio."""
        from birdhmm.stages.front_end import load_front_end

        return load_front_end(self.settings(), self.detector)

    def settings_after(self, made: Settings, archive: Path, kind: str) -> Settings:
        """An archive's settings `made`, with this command's changes.

        Raises InputError for a change in a section that shaped the archive's content.
        """
        from birdhmm.io.archives.common import KINDS

        settings = self.settings(made)
        made.require_same(settings, KINDS[kind].fixed, ours=str(archive), theirs="this command")
        return settings

    def front_end_of(self, archives: Sequence[Path], kind: str) -> FrontEnd:
        """The front end stored in archives of one kind, with the changes that `settings_after` allows."""
        from birdhmm.io.archives.common import read_front_end

        made = read_front_end(archives, kind)
        return replace(made, settings=self.settings_after(made.settings, archives[0], kind))

    def segments_in(self, archives: Sequence[Path]) -> list[Segment]:
        """The stretches of tracks archives that --where and --segments choose, not yet read."""
        from birdhmm.stages.stored import list_segments

        return list_segments(archives, self.selection, self.segments)

    def tracks(self, archives: Sequence[Path], front_end: FrontEnd) -> Iterator[AnalysedRecording]:
        """The tracks of `segments_in(archives)`, read one stretch at a time."""
        from birdhmm.stages.stored import read_segments

        return read_segments(self.segments_in(archives), front_end.settings.detect)

    def check_output(self, output: Path | None, inputs: Sequence[Path], recordings: Sequence[Recording] = ()) -> None:
        """Refuse an output that cannot be written, or that is an input, a recording or a file named by an option."""
        from birdhmm.io.output.files import check_output

        check_output(
            output, [*inputs, *self.config, self.detector, self.segments, *(recording.path for recording in recordings)]
        )


def shared_options(*names: str) -> Decorator:
    """Add these options, and hand them to the command as one argument, `shared`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**arguments: Any) -> None:
            given = {field.name: arguments.pop(field.name) for field in fields(Shared) if field.name in names}
            command(shared=Shared(**given), **arguments)

        result: Command = bundled
        for name in reversed(names):
            result = _SHARED[name](result)
        return result

    return decorate


def paths(name: str, metavar: str) -> Decorator:
    """A required argument of one or more paths."""
    return click.argument(name, nargs=-1, required=True, type=PATH, metavar=metavar)


def output_option(help_text: str, *, kind: str = "", required: bool = False) -> Decorator:
    """Add -o and --force, and run the command under the `Claim` that decides what -o may replace.

    `kind` is the claim's, and by default the command's name.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def claimed(*, force: bool, **arguments: Any) -> None:
            from birdhmm.io.output.ownership import Claim, claiming

            shard = Shared(part=arguments["part"]).shard if arguments.get("part") else None
            part = f"{shard.number}/{shard.count}" if shard and shard.count > 1 else ""
            with claiming(Claim(kind or str(click.get_current_context().command.name), force, part)):
                command(**arguments)

        force = click.option("--force", is_flag=True, help="Let -o replace any file that is not an input.")
        return click.option("--output", "-o", type=PATH, required=required, help=help_text)(force(claimed))

    return decorate


def output_file(what: str, *, kind: str = "") -> Decorator:
    """A required -o. Its kind is by default the first word of `what`, as in "peaks archive"."""
    return output_option(f"The {what} to write.", kind=kind or what.split()[0], required=True)


output_table: Decorator = output_option("The file to write.  [default: standard output]")
as_json: Decorator = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
verdicts_files: Decorator = click.option(
    "--verdicts", multiple=True, type=PATH, help="A table from review. Its verdicts overrule the model."
)
masking_sources: Decorator = click.option(
    "--masked-by",
    default="rain,wind",
    show_default=True,
    metavar="A,B",
    help="The sources that hide birds, in tables from enumerate.",
)
clock_shift: Decorator = click.option(
    "--shift-hours",
    type=Number(-24, 24),
    default=0.0,
    help="Add this to the recorders' clocks, as from UTC to local time.",
)
engine_name: Decorator = click.option(
    "--engine",
    type=click.Choice(["numba", "pomegranate"]),
    default="numba",
    show_default=True,
    help="The implementation of Baum-Welch.",
)
