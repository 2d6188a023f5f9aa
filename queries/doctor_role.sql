-- Whether role $1 exists, and the database on which it would need its rights.
SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1) AS role_exists, current_database() AS database
