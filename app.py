"""The Glassboost dashboard. `python app.py` serves it, with the options of `glassboost serve`."""

import sys

from components.application import create_app
from explain_core.cli import main

__all__ = ["create_app"]

if __name__ == "__main__":
    sys.argv.insert(1, "serve")
    main()
