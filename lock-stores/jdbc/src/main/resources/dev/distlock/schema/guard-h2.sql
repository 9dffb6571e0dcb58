CREATE TABLE IF NOT EXISTS distlock_guard (
    lock_key    VARBINARY(1280) NOT NULL PRIMARY KEY,
    mark        CHAR(36) NOT NULL,
    hold_id     VARBINARY(1024) NOT NULL,
    application VARBINARY(1024) NOT NULL
);
