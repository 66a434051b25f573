from pathlib import Path

import click

from birdhmm.cli.options import SETTINGS, Shared, output_file, shared_options


@click.command("train-detector")
@output_file("detector archive")
@shared_options(*SETTINGS)
def command(output: Path, shared: Shared) -> None:
    """Train the sinusoid detector on simulated chirps and noise.

    It starts from the paper's settings, and with them remakes the built-in detector. Other frame
    sizes need their own, which detect and train take as --detector.

    \b
    Example:
      birdhmm train-detector --set detect.frame_samples=512 --set detect.dft_size=1024 -o detector.h5
    """
    from birdhmm.core.config import load_settings
    from birdhmm.frontend.analysis import FrontEnd
    from birdhmm.frontend.detector_training import train_detector
    from birdhmm.io.archives.common import writing

    shared.check_output(output, [])
    settings = shared.settings(load_settings("paper"))
    with writing(output, "detector", FrontEnd(settings, train_detector(settings.detect, settings.detector_training))):
        pass  # every archive carries the detector, and this kind holds nothing else
