"""A small season of results, written by hand. None of its audio exists."""

from pathlib import Path

from tests.conftest import birdhmm
from tests.helpers import rows

HEADER = (
    "path,start_s,end_s,species,confidence,low_hz,high_hz,best_guess,datetime,"
    "site,recording_start_s,recording_end_s,gaps_s\n"
)
NIGHT, DAWN, SOUTH = "/s/north/20240501_233000.wav", "/s/north/20240504_050000.wav", "/s/south/20240502_050000.wav"
# North has an hour across midnight, less a gap of 200 s that crosses it, and 600 s three days later. South has 600 s.
EVENTS = f"""{HEADER}\
{NIGHT},10.000,12.000,wren,0.9000,2000,5000,wren,2024-05-01T23:30:10,,0.000,3600.000,1750.000-1950.000
{NIGHT},20.000,22.000,wren,0.7000,2000,5000,wren,2024-05-01T23:30:20,,0.000,3600.000,
{NIGHT},2000.000,2002.000,unknown,0.3000,2000,5000,wren,2024-05-02T00:03:20,,0.000,3600.000,
{DAWN},0.000,600.000,unknown,0.0000,,,,2024-05-04T05:00:00,,0.000,600.000,
{SOUTH},30.000,33.000,owl,0.8000,400,900,owl,2024-05-02T05:00:30,,0.000,600.000,
"""
VERDICTS = (
    "path,start_s,end_s,species,verdict,confidence,low_hz,high_hz,candidate_species,candidate_start_s,candidate_end_s\n"
)


def table(folder: Path, text: str, name: str = "events.csv") -> Path:
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def history(*arguments, column="present", species="wren", status=0):
    """One column of a species' history, as a string for each site with `.` for an empty cell."""
    found: dict[str, list[str]] = {}
    for row in rows(birdhmm("history", *arguments, "-j1", status=status).out):
        if row["species"] == species:
            found.setdefault(row["site"], []).append(row[column] or ".")
    return {site: " ".join(cells) for site, cells in found.items()}
