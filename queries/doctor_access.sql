-- Whether the current role may read table $1, and whether row-level security hides rows from it.
WITH policy AS (
    SELECT polpermissive AS permissive, pg_get_expr(polqual, polrelid) = 'true' AS lets_all_through
    FROM pg_policy
    WHERE polrelid = $1::oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL
      AND EXISTS (SELECT FROM unnest(polroles) AS role WHERE CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') END)
)
SELECT has_schema_privilege(relnamespace, 'USAGE') AS usage,
       has_table_privilege(oid, 'SELECT') AS readable,
       row_security_active(oid) AND NOT EXISTS (SELECT FROM policy WHERE permissive AND lets_all_through) AS filtered,
       row_security_active(oid) AND EXISTS (SELECT FROM policy WHERE NOT permissive AND NOT lets_all_through) AS restricted
FROM pg_class
WHERE oid = $1::oid
