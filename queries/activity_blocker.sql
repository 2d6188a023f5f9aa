-- Follows the lock queue from session $1 to a session that waits for no other.
-- A prepared transaction shows as pid 0.
WITH RECURSIVE queue(pid, depth) AS (
    SELECT $1::integer, 0
  UNION ALL
    SELECT (pg_catalog.pg_blocking_pids(pid))[1], depth + 1
    FROM queue
    WHERE pid <> 0 AND depth < 8
)
SELECT pid,
       coalesce((SELECT pg_catalog.pg_get_userbyid(usesysid)::text
                 FROM pg_catalog.pg_stat_get_activity(queue.pid)), '') AS role
FROM queue
WHERE pid IS NOT NULL AND depth > 0
ORDER BY depth DESC
LIMIT 1
