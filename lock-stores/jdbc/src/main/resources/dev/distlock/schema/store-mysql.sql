CREATE TABLE IF NOT EXISTS distlock_lock (
    lock_key   VARBINARY(1280) NOT NULL PRIMARY KEY,
    entries    MEDIUMBLOB NOT NULL,
    taken_at   BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS distlock_fence (
    id         INT NOT NULL PRIMARY KEY,
    last_token BIGINT NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

CREATE TABLE IF NOT EXISTS distlock_report (
    topic      VARBINARY(288) NOT NULL,
    author     VARBINARY(64) NOT NULL,
    report     MEDIUMBLOB NOT NULL,
    written_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (topic, author)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
