-- Both instances run this, on the same database.
CREATE TABLE IF NOT EXISTS account (
    id      VARCHAR(255) PRIMARY KEY,
    balance BIGINT NOT NULL,
    opened  TIMESTAMP WITH TIME ZONE NOT NULL
);
