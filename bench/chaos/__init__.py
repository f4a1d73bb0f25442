"""The chaos run and the failover run. docs/faults.md describes both."""
