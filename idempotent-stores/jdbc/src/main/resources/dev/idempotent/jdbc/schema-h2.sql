-- Times are milliseconds since 1970 on the database's clock.
CREATE TABLE IF NOT EXISTS idempotent_record (
    id          VARCHAR_CASESENSITIVE(32) PRIMARY KEY,
    format      SMALLINT      NOT NULL,
    state       CHAR(1)       NOT NULL,
    owner       VARBINARY(16) NOT NULL,
    fingerprint VARBINARY(16) NOT NULL,
    lease_end   BIGINT        NOT NULL,
    expiry      BIGINT        NOT NULL,
    result      VARBINARY     NOT NULL
);
CREATE INDEX IF NOT EXISTS idempotent_record_expiry ON idempotent_record (expiry);
CREATE SEQUENCE IF NOT EXISTS idempotent_record_fence;
