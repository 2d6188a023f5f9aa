-- Who wrote to the pages from $1 up to $2, and to the single places $3.
-- A site's rows are grouped so that a late or future-dated one is not hidden by the
-- rest: by lag at the edges $5, by arrival in steps of $6 seconds since $7, and by
-- whether they lie at or past $4. Rows whose lag is from $8 to $9 are left out.
SELECT {{id}}, max(device), max(received), appended
FROM (
    SELECT site, place >= $4::tid AS appended,
           date_part('epoch', device::timestamptz) AS device,
           date_part('epoch', received::timestamptz) AS received
    FROM (
        SELECT * FROM {{rows}} WHERE place >= $1::tid AND place < $2::tid
        UNION ALL
        SELECT * FROM {{rows}} WHERE place = ANY ($3::text[]::tid[])
    ) AS found
    WHERE site IS NOT NULL AND isfinite(device)
      AND coalesce(received, now()) - device NOT BETWEEN $8::float8 * interval '1 s' AND $9::float8 * interval '1 s'
) AS reading
GROUP BY site, appended,
         width_bucket(coalesce(received, date_part('epoch', now())) - device, $5::float8[]),
         floor(greatest(coalesce(received, device), $7::float8) / $6::float8)
