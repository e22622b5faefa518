"""Importing this registers Papilio's operators with PyTorch, as torch.export.load needs.

The functions of the package do so themselves, when they are first traced or differentiated.
"""

from . import _torch  # noqa: F401
