"""The inbox as a work queue: leased claims, acks, receipts and dead letters."""
