CREATE TABLE IF NOT EXISTS distlock_lock (
    lock_key   BYTEA NOT NULL PRIMARY KEY,
    entries    BYTEA NOT NULL,
    taken_at   BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS distlock_fence (
    id         INT NOT NULL PRIMARY KEY,
    last_token BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS distlock_report (
    topic      BYTEA NOT NULL,
    author     BYTEA NOT NULL,
    report     BYTEA NOT NULL,
    written_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (topic, author)
);
