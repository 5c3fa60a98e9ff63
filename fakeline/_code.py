"""A parent package for `pipeline` and `models`, which leaves those two names to the user's own modules."""

from .home import code_folder

__path__ = [str(code_folder())]
