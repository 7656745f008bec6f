-- For MySQL and MariaDB. Times are milliseconds since 1970 on the database's clock.
-- The id is binary, because text collations fold case.
CREATE TABLE IF NOT EXISTS idempotent_record (
    id          BINARY(32) PRIMARY KEY,
    format      SMALLINT   NOT NULL,
    state       CHAR(1)    NOT NULL,
    owner       BINARY(16) NOT NULL,
    fingerprint BINARY(16) NOT NULL,
    lease_end   BIGINT     NOT NULL,
    expiry      BIGINT     NOT NULL,
    result      LONGBLOB   NOT NULL,
    INDEX idempotent_record_expiry (expiry)
) ENGINE = InnoDB;
