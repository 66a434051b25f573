"""Write data/jobs/KIND/NAME.train.csv and .test.csv for every model of the recipe: jobs.py PASSIVE"""

import shutil
import sys
from pathlib import Path

from tables import read_rows, write_rows

Rows = list[dict[str, str]]
ONE_EXAMPLE = ("turaco", "boobook", "ovenbird", "synthetic")  # tasks whose tests come from other recordings
REVIEWED_POSITIVES = 40  # a task with so many has a simulated review of draw 2, which chose no setting


def write(name: str, **manifests: Rows) -> None:
    Path("data/jobs", name).parent.mkdir(parents=True, exist_ok=True)
    for part, rows in manifests.items():
        write_rows(f"data/jobs/{name}.{part}.csv", rows)


def stretch(row: dict[str, str], species: str) -> dict[str, str]:
    times = {name: row[name] for name in ("start_s", "end_s")}
    return {"path": str(passive / row["path"]), "species": species or "background", **times}


passive = Path(sys.argv[1])
shutil.rmtree("data/jobs", ignore_errors=True)
tasks = read_rows(passive / "tasks.csv")
for task, draw in sorted({(row["task"], row["draw"]) for row in tasks}):
    own = [row for row in tasks if (row["task"], row["draw"]) == (task, draw)]
    examples, background, test = (
        [stretch(row, row["species"]) for row in own if row["role"] == role]
        for role in ("example", "background", "test")
    )
    files = [{"path": path} for path in sorted({row["path"] for row in test})]
    write(f"five/{task}-{draw}", train=examples + background, test=test, files=files)
    if task in ONE_EXAMPLE:
        write(f"one/{task}-{draw}", train=examples[:1], test=test)
    positives = sum(row["species"] != "background" for row in test)
    if draw == "2" and (task == "synthetic" or positives >= REVIEWED_POSITIVES):
        write(f"review/{task}-{draw}", train=examples[:1], test=test)

songs = read_rows(passive / "individuals.csv")
train, test = ([stretch(r, r["individual"]) for r in songs if r["split"] == split] for split in ("train", "test"))
write("individuals/all", train=train, test=test, unlabelled=[{**row, "species": ""} for row in train + test])

corpus = read_rows("data/corpus.csv")
for fold in sorted({row["fold"] for row in corpus}):
    train, test = ([row for row in corpus if (row["fold"] == fold) == side] for side in (False, True))
    write(f"unseen/{fold}", train=train, test=test)
write_rows("data/last.csv", test)
write_rows("data/sites.csv", [{"path": str(path)} for path in sorted(passive.glob("cornell/SSW*"))])

names = sorted({row["species"] for row in train})
singles = [[name] for name in names[::3][:10]]
fours = [names[k :: len(names) // 4][:4] for k in range(min(5, len(names) // 6))]
for number, group in enumerate([*singles, *fours], 1):
    write(f"few/{len(group)}-{number}", train=[row for row in train if row["species"] in group], test=test)
clips, groups = [row for row in read_rows("data/clips.csv") if row["fold"] != fold], max(1, len(names) // 5)
for number in range(groups):
    train_clips, whole = (
        [row for row in rows if row["species"] in names[number::groups][:5]] for rows in (clips, test)
    )
    write(f"short/{number + 1}", train=train_clips, test=whole)
