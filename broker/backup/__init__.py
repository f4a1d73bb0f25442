"""Copying everything under the prefix to a file, and back."""

from bellpull.broker.backup.archive import Progress
from bellpull.broker.backup.restoring import Restored, restore
from bellpull.broker.backup.saving import Saved, save

__all__ = ["Progress", "Restored", "Saved", "restore", "save"]
