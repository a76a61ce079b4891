"""The dashboard: its pages, their widgets, and the server around them."""

import os
import sys
from contextlib import redirect_stdout

# Mantine's components need React 19. Dash takes its version from the environment, as it is loaded.
os.environ["REACT_VERSION"] = "19.2.4"
if "dash" in sys.modules:  # a program that loaded Dash first leaves only the private way
    sys.modules["dash"]._dash_renderer._set_react_version(os.environ["REACT_VERSION"])
with redirect_stdout(None):  # Dash announces the version
    import dash  # noqa: F401
