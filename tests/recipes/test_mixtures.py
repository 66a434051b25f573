import importlib

import pytest

from tests.helpers import rows
from tests.recipes.helpers import RECIPES, log_times, recipe, redone

CATEGORIES = {"bird": "chirping_birds", "cricket": "crickets", "dog": "dog"}


def test_the_whole_recipe_on_an_esc50_checkout(sounds, tmp_path):
    (tmp_path / "ESC-50/meta").mkdir(parents=True)
    (tmp_path / "ESC-50/audio").mkdir()
    lines = ["filename,fold,target,category,esc10,src_file,take", "absent.wav,1,1,rooster,True,9,A"]
    for name, category in CATEGORIES.items():
        for number in range(6):
            (tmp_path / f"ESC-50/audio/{name}{number}.wav").symlink_to(sounds / name / f"0{number + 1}.wav")
            lines.append(f"{name}{number}.wav,1,0,{category},False,{name}{number // 2},A")
    (tmp_path / "ESC-50/meta/esc50.csv").write_text("\n".join(lines))
    (tmp_path / "quick.yaml").write_text("sources:\n  mixtures: 300\n  epochs: 4\n  networks: 1\n  components: 2\n")
    options = ("--corpus", "ESC-50", "--exp", "exp", "--mixtures", 9, "--nj", 1, "--config", "quick.yaml")
    recipe("mixtures/run.sh", *options, cwd=tmp_path)

    clips = rows((tmp_path / "exp/clips.csv").read_text())
    assert len({(row["source"], row["split"]) for row in clips}) == len({row["source"] for row in clips}) == 9
    results = {tuple(row.values())[:4]: row for row in rows((tmp_path / "exp/results.csv").read_text())}
    assert results["gmm", "files", "equal-2", "exact_set"]["n"] == "3"
    assert float(results["network", "files", "random-level", "f1"]["value"]) > 80
    assert (tmp_path / "exp/figures/scene.png").exists()

    times, tables = log_times(tmp_path / "exp"), (tmp_path / "exp/tables.md").read_text()
    recipe("mixtures/run.sh", *options, cwd=tmp_path)
    assert (redone(tmp_path / "exp", times), (tmp_path / "exp/tables.md").read_text()) == ([], tables)


def test_windows_of_soundscapes_give_the_background_and_take_the_sources_that_overlap_them(tmp_path, monkeypatch):
    for folder in ("utils", "mixtures/local"):
        monkeypatch.syspath_prepend(RECIPES / folder)
    soundscapes = importlib.import_module("soundscapes")
    labels = "path,start_s,end_s,ebird_codes\nx/a.mp3,0,5,\nx/a.mp3,5,10,amerob\nx/b.mp3,0,5,\n"
    (tmp_path / "windows.csv").write_text(labels)
    listed, background, first = tmp_path / "listed.csv", tmp_path / "background.csv", str(tmp_path / "a.mp3")
    soundscapes.windows(tmp_path, listed)
    soundscapes.background(listed, "a c", background)
    assert rows(background.read_text()) == [{"path": first, "start_s": "0", "end_s": "5"}]
    with pytest.raises(SystemExit, match="no window of c"):
        soundscapes.background(listed, "c", background)
    stretches = rows(f"path,start_s,end_s,sources\n{first},0,5,wind\n{first},5,6,bird+wind\n{first},6,10,other\n")
    assert soundscapes.heard(rows(listed.read_text()), stretches) == [{"wind"}, {"bird", "wind", "other"}, set()]
