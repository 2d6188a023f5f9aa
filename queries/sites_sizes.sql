-- The length in pages of each of the parts $1: NULL if it is gone, or if asking would wait.
-- Each lock is let go before the next is taken.
SELECT part AS oid,
       CASE WHEN part::oid NOT IN (
                SELECT relation FROM pg_locks
                WHERE $2::bool AND mode = 'AccessExclusiveLock' AND relation IS NOT NULL)
            THEN pg_relation_size(part::oid) / current_setting('block_size')::int
       END AS pages
FROM unnest($1::int8[]) AS part
