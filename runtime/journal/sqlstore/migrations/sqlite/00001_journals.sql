-- +goose Up
CREATE TABLE store (
    singleton    INTEGER PRIMARY KEY CHECK (singleton = 1),
    id           TEXT NOT NULL,
    installation TEXT NOT NULL DEFAULT '',
    copy_of      TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE TABLE journals (
    -- Never reused, so that a reader cannot stray into a re-created journal.
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    epoch      INTEGER NOT NULL,
    last_write INTEGER NOT NULL,
    sequence   INTEGER NOT NULL,
    bytes      INTEGER NOT NULL
) STRICT;

CREATE INDEX journals_by_name ON journals (name, created_at);

CREATE TABLE chunks (
    journal        INTEGER NOT NULL REFERENCES journals ON DELETE CASCADE,
    first_sequence INTEGER NOT NULL,
    last_sequence  INTEGER NOT NULL,
    records        BLOB NOT NULL,
    PRIMARY KEY (journal, last_sequence)
) STRICT;
