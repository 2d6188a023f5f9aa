-- The end of the WAL that a primary's replicas can have been sent.
SELECT (pg_current_wal_flush_lsn() - '0/0')::bigint AS head
