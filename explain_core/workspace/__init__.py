"""The folder that keeps data sets, models and reviews, and the jobs that fill it.

What the front end takes from this folder is listed in `__init__.pyi`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
