"""The database's tables. `docs/records.md` explains them.

A released step is never edited. A change is one more step, and the schema's version is their count.
A server's tables are made from these too. It is sent every `BLOB` and `PRIVATE` value encrypted.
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
    ALTER TABLE state RENAME TO state_1;
    ALTER TABLE audit RENAME TO audit_1;

    CREATE TABLE state (
        counter BIGINT NOT NULL DEFAULT 0,
        changes BIGINT NOT NULL,
        revision BIGINT NOT NULL DEFAULT 0,
        dropped_in BIGINT NOT NULL DEFAULT 0,
        digest_layout TEXT NOT NULL DEFAULT '',
        backups BIGINT NOT NULL DEFAULT 1,
        backed_up BIGINT NOT NULL,
        backed_up_at TEXT NOT NULL DEFAULT '',
        spoiled_until BIGINT NOT NULL
    );
    INSERT INTO state (changes, backed_up, spoiled_until)
        SELECT changes, backed_up, CASE spoiled_until WHEN '' THEN -1 ELSE 0 END FROM state_1;
    DROP TABLE state_1;

    CREATE TABLE audit (
        number INTEGER PRIMARY KEY,
        at TEXT NOT NULL,
        who PRIVATE TEXT NOT NULL,
        action TEXT NOT NULL,
        subject PRIVATE TEXT NOT NULL
    );
    INSERT INTO audit SELECT * FROM audit_1;
    DROP TABLE audit_1;

    CREATE TABLE terms (code BIGINT PRIMARY KEY, place INTEGER NOT NULL, content BLOB NOT NULL);
    CREATE TABLE bases (key TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE imports (key TEXT PRIMARY KEY, counter BIGINT NOT NULL, content BLOB NOT NULL);

    CREATE TABLE visits (
        key TEXT PRIMARY KEY,
        patient TEXT,
        visit TEXT,
        counter BIGINT NOT NULL,
        import TEXT REFERENCES imports,
        fingerprint PRIVATE BIGINT NOT NULL,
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
        identifier PRIVATE TEXT NOT NULL,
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
    CREATE INDEX events_by_counter ON events (counter);

    CREATE TABLE documents (name PRIVATE TEXT PRIMARY KEY, edition BIGINT NOT NULL, content BLOB);

    CREATE TABLE removed (key TEXT PRIMARY KEY);
    CREATE TABLE erased (mark PRIVATE TEXT PRIMARY KEY);
    CREATE TABLE pairs (
        patient TEXT NOT NULL,
        other TEXT NOT NULL,
        same_id INTEGER NOT NULL,
        settled INTEGER NOT NULL,
        PRIMARY KEY (patient, other)
    );
    CREATE TABLE calling (patient TEXT PRIMARY KEY, who PRIVATE TEXT NOT NULL, until BIGINT NOT NULL);

    CREATE TABLE identifiers (identifier PRIVATE TEXT PRIMARY KEY, patient TEXT NOT NULL);
    CREATE INDEX identifiers_by_patient ON identifiers (patient);
    CREATE TABLE merged (patient TEXT PRIMARY KEY, survivor TEXT NOT NULL);

    CREATE TABLE patients (
        patient TEXT PRIMARY KEY,
        patient_id PRIVATE TEXT NOT NULL,
        searchable PRIVATE TEXT NOT NULL,
        born PRIVATE BIGINT,
        content BLOB NOT NULL,
        revision BIGINT NOT NULL
    );
    CREATE INDEX patients_by_revision ON patients (revision);
    CREATE INDEX patients_by_birth ON patients (born);
    CREATE TABLE digests (patient TEXT PRIMARY KEY, revision BIGINT NOT NULL, content BLOB NOT NULL);
    """,
)
