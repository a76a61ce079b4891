"""Handing a model over: the report, scored rows and the scorecard.

What the front end takes from this folder is listed in `__init__.pyi`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
