-- +goose Up
CREATE TABLE store (
    singleton    integer PRIMARY KEY CHECK (singleton = 1),
    id           text NOT NULL,
    installation text NOT NULL DEFAULT '',
    copy_of      text NOT NULL DEFAULT ''
);

-- The spare room lets an append update its row without touching an index.
CREATE TABLE journals (
    number     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id         text COLLATE "C" NOT NULL UNIQUE,
    name       text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL,
    epoch      bigint NOT NULL,
    last_write bigint NOT NULL,
    sequence   bigint NOT NULL,
    bytes      bigint NOT NULL
) WITH (fillfactor = 70);

CREATE INDEX journals_by_name ON journals (name, created_at);

CREATE TABLE chunks (
    journal        bigint NOT NULL REFERENCES journals ON DELETE CASCADE,
    first_sequence bigint NOT NULL,
    last_sequence  bigint NOT NULL,
    records        bytea NOT NULL,
    PRIMARY KEY (journal, last_sequence)
);
