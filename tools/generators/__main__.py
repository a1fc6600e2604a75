"""Rewrites the generated files, or only those whose path holds one of the arguments."""

import sys

from tests.rig import REPOSITORY
from tools.generators import generated_files

for path, text in generated_files().items():
    name = str(path.relative_to(REPOSITORY))
    if any(part in name for part in sys.argv[1:] or [name]) and (not path.exists() or path.read_text() != text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        print(f"Wrote {name}")
