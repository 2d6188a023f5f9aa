-- Those of the given parts that were created before a transaction. A table's row
-- type dates it, because attaching a table rewrites its pg_class row.
-- $1: the parts' oids. $2: the transaction.
SELECT c.oid
FROM pg_class c
JOIN pg_type t ON t.oid = c.reltype
WHERE c.oid = ANY ($1::oid[]) AND age(t.xmin) > age($2::xid)
