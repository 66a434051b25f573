from tests.helpers import rows
from tests.recipes.helpers import log_times, recipe, redone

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
    (tmp_path / "field").mkdir()
    for name, clip in (("SSW49", "wind"), ("SSW50", "bird")):
        (tmp_path / f"field/{name}.wav").symlink_to(sounds / clip / "08.wav")
    windows = "path,start_s,end_s,ebird_codes\nfield/SSW49.wav,0,5,\nfield/SSW50.wav,0,5,amerob\n"
    (tmp_path / "field/windows.csv").write_text(windows)
    options += ("--soundscapes", "field")
    recipe("mixtures/run.sh", *options, cwd=tmp_path)

    clips = rows((tmp_path / "exp/clips.csv").read_text())
    assert len({(row["source"], row["split"]) for row in clips}) == len({row["source"] for row in clips}) == 9
    results = {tuple(row.values())[:4]: row for row in rows((tmp_path / "exp/results.csv").read_text())}
    assert results["gmm", "files", "equal-2", "exact_set"]["n"] == "3"
    assert float(results["network", "files", "random-level", "f1"]["value"]) > 80
    assert results["background", "soundscapes", "all", "agreement"]["value"] == "100.00"
    assert results["background", "soundscapes", "without †", "agreement"]["n"] == "1"
    assert (tmp_path / "exp/figures/scene.png").exists()

    times, tables = log_times(tmp_path / "exp"), (tmp_path / "exp/tables.md").read_text()
    recipe("mixtures/run.sh", *options, cwd=tmp_path)
    assert (redone(tmp_path / "exp", times), (tmp_path / "exp/tables.md").read_text()) == ([], tables)
