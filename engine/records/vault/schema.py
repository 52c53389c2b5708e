"""The database's tables. `docs/records.md` explains them.

A released step is never edited. A change is one more step, and the schema's version is their count.
"""

STEPS = (
    """
    CREATE TABLE state (
        changes INTEGER NOT NULL DEFAULT 0,
        backed_up INTEGER NOT NULL DEFAULT -1,
        spoiled_until TEXT NOT NULL DEFAULT '',
        second_folder TEXT NOT NULL DEFAULT ''
    );
    INSERT INTO state DEFAULT VALUES;

    CREATE TABLE audit (
        number INTEGER PRIMARY KEY,
        at TEXT NOT NULL,
        who TEXT NOT NULL,
        action TEXT NOT NULL,
        subject TEXT NOT NULL
    );

    CREATE TABLE terms (
        number INTEGER PRIMARY KEY CHECK (number < 65536),
        variable TEXT NOT NULL,
        word TEXT NOT NULL,
        definition BLOB,
        UNIQUE (variable, word)
    );

    CREATE TABLE models (version TEXT PRIMARY KEY, archive BLOB NOT NULL);

    CREATE TABLE bases (number INTEGER PRIMARY KEY, basis BLOB NOT NULL UNIQUE);

    CREATE TABLE imports (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        source TEXT NOT NULL,
        at TEXT NOT NULL,
        who TEXT NOT NULL
    );

    CREATE TABLE visits (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        patient_id TEXT NOT NULL,
        day INTEGER NOT NULL,
        original INTEGER,
        replaced INTEGER NOT NULL DEFAULT 0,
        import INTEGER REFERENCES imports,
        at TEXT NOT NULL,
        who TEXT NOT NULL,
        readings BLOB NOT NULL,
        texts BLOB NOT NULL,
        recalled_readings BLOB NOT NULL,
        recalled_texts BLOB NOT NULL,
        unresolved INTEGER NOT NULL,
        dismissed INTEGER NOT NULL,
        confirmed INTEGER NOT NULL,
        basis INTEGER NOT NULL REFERENCES bases,
        status TEXT NOT NULL,
        risk REAL,
        risk_low REAL,
        risk_high REAL,
        report BLOB
    );
    CREATE INDEX visits_by_patient ON visits (patient_id);
    CREATE INDEX visits_by_import ON visits (import);

    CREATE TABLE repeats (
        visit INTEGER NOT NULL REFERENCES visits ON DELETE CASCADE,
        import INTEGER NOT NULL REFERENCES imports,
        PRIMARY KEY (visit, import)
    ) WITHOUT ROWID;

    CREATE TABLE follow_ups (
        number INTEGER PRIMARY KEY,
        patient_id TEXT NOT NULL,
        outcome TEXT NOT NULL,
        at TEXT NOT NULL,
        who TEXT NOT NULL,
        last_visit INTEGER NOT NULL,
        results BLOB NOT NULL
    );
    CREATE INDEX follow_ups_by_patient ON follow_ups (patient_id);

    CREATE TABLE patients (
        patient_id TEXT NOT NULL UNIQUE,
        searchable TEXT NOT NULL,
        name TEXT NOT NULL,
        birth_date INTEGER,
        last_seen INTEGER NOT NULL,
        follow_up TEXT,
        readings BLOB NOT NULL,
        texts BLOB NOT NULL,
        recalled_readings BLOB NOT NULL,
        recalled_texts BLOB NOT NULL,
        unresolved INTEGER NOT NULL,
        dismissed INTEGER NOT NULL,
        confirmed INTEGER NOT NULL
    );
    CREATE INDEX patients_by_name ON patients (searchable);
    """,
)
