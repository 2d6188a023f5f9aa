-- The newest times of the sites $1 in one slice of a compressed chunk.
SELECT {{id}}, date_part('epoch', max(device)::timestamptz), date_part('epoch', max(received)::timestamptz)
FROM {{rows}}
WHERE site = ANY (ARRAY(SELECT {{wanted}} FROM unnest($1::text[]) AS wanted(hex))) AND {{slice}}
GROUP BY site
