-- Up to $1 ids from the first column of the user's known_sites query.
SELECT {{id}}
FROM (
{{known}}
) AS known(site)
WHERE site IS NOT NULL
LIMIT $1
