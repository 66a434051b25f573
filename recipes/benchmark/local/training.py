"""The time to train on folds 1 and 2 of the corpus, beside another installation's: training.py OTHER_BIRDHMM."""

import sys

from tables import Results, write_page
from timing import BIRDHMM, process, ratio

other, results = sys.argv[1], Results()
seconds = []
for program in (BIRDHMM, other):
    process(program, "train", "audio/five.csv", "-j1", "-o", "trained.h5")()  # compiles its kernels
    seconds.append(process(program, "train", "recordings.csv", "--where", "fold=1,2", "-j1", "-o", "trained.h5")())
times = ratio(results, "train", "times_the_other", seconds[:1], seconds[1:]).partition(" ")[0]
write_page(
    "training.md",
    "## Training 30 species",
    f"On one core, folds 1 and 2 take {seconds[0]:.0f} s. That is {times} times as long as the other installation "
    "takes. Each was run once.",
)
results.write("training.csv")
