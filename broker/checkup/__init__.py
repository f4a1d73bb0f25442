"""What is wrong with a store, and how to put it right."""

from bellpull.broker.checkup.findings import Finding
from bellpull.broker.checkup.store import examine_store, unsafe_settings

__all__ = ["Finding", "examine_store", "unsafe_settings"]
