-- The oldest databases. One left invalid by an interrupted DROP holds nothing back.
SELECT x.age AS xid_age, x.datname::text AS xid_database,
       m.age AS multixact_age, m.datname::text AS multixact_database,
       current_setting('autovacuum_freeze_max_age')::bigint AS xid_freeze_age,
       current_setting('autovacuum_multixact_freeze_max_age')::bigint AS multixact_freeze_age
FROM (SELECT age(datfrozenxid)::bigint, datname FROM pg_database
      WHERE datconnlimit <> -2 ORDER BY 1 DESC, 2 LIMIT 1) x,
     (SELECT mxid_age(datminmxid)::bigint AS age, datname FROM pg_database
      WHERE datconnlimit <> -2 ORDER BY 1 DESC, 2 LIMIT 1) m
