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
    # `patients/migration.py` moves the rows of the tables that are set aside here, and then drops them.
    """
    DROP TABLE patients;
    DROP INDEX visits_by_patient;
    DROP INDEX visits_by_import;
    ALTER TABLE terms RENAME TO terms_1;
    ALTER TABLE bases RENAME TO bases_1;
    ALTER TABLE imports RENAME TO imports_1;
    ALTER TABLE visits RENAME TO visits_1;
    ALTER TABLE repeats RENAME TO repeats_1;
    ALTER TABLE follow_ups RENAME TO follow_ups_1;
    ALTER TABLE state ADD COLUMN counter BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE state ADD COLUMN digest_layout TEXT NOT NULL DEFAULT '';

    CREATE TABLE terms (code BIGINT PRIMARY KEY, place INTEGER NOT NULL, content BLOB NOT NULL);
    CREATE TABLE bases (key TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE imports (key TEXT PRIMARY KEY, counter BIGINT NOT NULL, content BLOB NOT NULL);

    CREATE TABLE visits (
        key TEXT PRIMARY KEY,
        patient TEXT,
        visit TEXT,
        counter BIGINT NOT NULL,
        import TEXT REFERENCES imports,
        fingerprint BIGINT NOT NULL,
        content BLOB NOT NULL,
        report BLOB
    );
    CREATE INDEX visits_by_patient ON visits (patient);
    CREATE INDEX visits_by_import ON visits (import);
    CREATE INDEX visits_by_fingerprint ON visits (fingerprint);
    CREATE INDEX corrections ON visits (visit) WHERE visit IS NOT NULL;

    CREATE TABLE repeats (
        visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
        import TEXT NOT NULL REFERENCES imports,
        PRIMARY KEY (visit, import)
    );

    CREATE TABLE awaited (
        identifier TEXT NOT NULL,
        visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
        PRIMARY KEY (visit, identifier)
    );
    CREATE INDEX awaited_by_identifier ON awaited (identifier);

    CREATE TABLE events (
        key TEXT PRIMARY KEY,
        patient TEXT NOT NULL,
        counter BIGINT NOT NULL,
        content BLOB NOT NULL
    );
    CREATE INDEX events_by_patient ON events (patient);

    CREATE TABLE documents (name TEXT PRIMARY KEY, edition BIGINT NOT NULL, content BLOB);

    CREATE TABLE removed (key TEXT PRIMARY KEY, counter BIGINT NOT NULL);

    CREATE TABLE identifiers (identifier TEXT PRIMARY KEY, patient TEXT NOT NULL);
    CREATE INDEX identifiers_by_patient ON identifiers (patient);
    CREATE TABLE merged (patient TEXT PRIMARY KEY, survivor TEXT NOT NULL);

    CREATE TABLE patients (
        patient TEXT PRIMARY KEY,
        patient_id TEXT NOT NULL,
        searchable TEXT NOT NULL,
        born INTEGER,
        content BLOB NOT NULL
    );
    CREATE INDEX patients_by_name ON patients (searchable);
    CREATE INDEX patients_by_birth ON patients (born);
    CREATE TABLE digests (patient TEXT PRIMARY KEY, content BLOB NOT NULL);
    """,
)
