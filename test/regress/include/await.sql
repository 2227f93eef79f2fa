-- Waits for what a loader does in the background. The condition is a query less its SELECT.
CREATE PROCEDURE await(condition text) LANGUAGE plpgsql AS $$
DECLARE
	met bool;
BEGIN
	FOR i IN 1 .. 6000 LOOP
		EXECUTE 'SELECT ' || condition INTO met;
		IF met THEN
			RETURN;
		END IF;
		COMMIT;
		PERFORM pg_sleep(0.02);
	END LOOP;
	RAISE 'never true: %', condition;
END $$;
