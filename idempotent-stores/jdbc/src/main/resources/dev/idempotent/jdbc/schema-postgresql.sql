-- Times are milliseconds since 1970 on the database's clock.
CREATE TABLE IF NOT EXISTS idempotent_record (
    id          VARCHAR(32) COLLATE "C" PRIMARY KEY,
    format      SMALLINT NOT NULL,
    state       CHAR(1)  NOT NULL,
    owner       BYTEA    NOT NULL,
    fingerprint BYTEA    NOT NULL,
    lease_end   BIGINT   NOT NULL,
    expiry      BIGINT   NOT NULL,
    result      BYTEA    NOT NULL
);
CREATE INDEX IF NOT EXISTS idempotent_record_expiry ON idempotent_record (expiry);
CREATE SEQUENCE IF NOT EXISTS idempotent_record_fence;
