"""A digest of the installed code. It changes where the version number may not, as in a checkout that is updated."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path


@cache
def code_digest() -> str:
    """16 hex digits that cover the modules, the report's templates, the presets and the built-in detector."""
    digest = hashlib.sha256()
    for package in ("birdhmm", "birdhmm.conf"):
        for path in sorted(Path(str(files(package))).rglob("[!.]*")):
            if path.suffix in (".py", ".html", ".yaml", ".h5"):
                digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]
