-- Random strings, from setseed(). Few characters, so that prefixes, repeats and matches are common.
CREATE FUNCTION pg_temp.random_text(longest int) RETURNS text LANGUAGE sql VOLATILE AS $$
	SELECT coalesce(string_agg(substr('aab/ Aé€😀', 1 + floor(random() * 9)::int, 1), ''), '')
	  FROM generate_series(1, floor(random() * (longest + 1))::int)
$$;

-- Each end of each range of UTF-8's first bytes, in no valid order.
CREATE FUNCTION pg_temp.random_bytes(longest int) RETURNS bytea LANGUAGE sql VOLATILE AS $$
	SELECT coalesce(string_agg(substr('\x00617f80bfc1c2dfe0eff0f4f5ff'::bytea,
									  1 + floor(random() * 14)::int, 1), ''), '')
	  FROM generate_series(1, floor(random() * (longest + 1))::int)
$$;
