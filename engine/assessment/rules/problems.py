"""The entries that staff should put right."""

from dataclasses import dataclass

from engine.arrays import Flags
from engine.text.messages import Message
from engine.variables.cohort import Column
from engine.variables.faults import fault_words


@dataclass(frozen=True)
class ColumnProblem:
    column: Column
    rows: Flags
    objection: Message | None = None
    """What is said of every one of the rows. None for faulty cells, which each have words of their own."""

    def words(self, row: int) -> Message:
        return self.objection or fault_words(self.column, row)
