CREATE TABLE IF NOT EXISTS distlock_guard (
    lock_key    BYTEA NOT NULL PRIMARY KEY,
    mark        CHAR(36) NOT NULL,
    hold_id     BYTEA NOT NULL,
    application BYTEA NOT NULL
);
