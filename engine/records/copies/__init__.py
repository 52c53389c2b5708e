"""Merging another copy of the clinic's records into these.

Every choice between the two follows from their contents alone, and never from which is merged into which.
So merging twice, or the other way round, gives the same records.
"""
