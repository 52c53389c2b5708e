"""Opens the records in a folder, and dies without warning at the first statement that holds some words."""

import os
import sys
from pathlib import Path

from engine.records.records import Records
from engine.records.vault.database import Database
from tests.engine.records.made_up import ADMINISTRATOR

if __name__ == "__main__":
    folder, words = sys.argv[1:]
    connect = Database._connect

    def traced(database):
        connection = connect(database)
        connection.set_trace_callback(lambda statement: words in statement and os._exit(9))
        return connection

    Database._connect = traced
    Records.open(Path(folder), ADMINISTRATOR)
