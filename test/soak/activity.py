"""What the soak test does to its tables: t0, the partitioned t1, and the twins t2 and t3.

Every transaction leaves the twins with the same rows, so their joins always have one answer.
"""

ROWS = 2000
COLUMNS = "(id int PRIMARY KEY, k int, amount numeric(12, 2), tag text)"
ROOMY = "WITH (fillfactor = 10)"

BOUNDS = [f"FOR VALUES FROM ({n * ROWS // 4 + 1}) TO ({(n + 1) * ROWS // 4 + 1})" for n in range(4)]
PARTITIONS = [
    f"CREATE TABLE p{n} PARTITION OF t1 {bound} {ROOMY}" for n, bound in enumerate(BOUNDS)
]

TABLES = {
    "t0": f"CREATE TABLE t0 {COLUMNS} {ROOMY}",
    "t1": "; ".join([f"CREATE TABLE t1 {COLUMNS} PARTITION BY RANGE (id)", *PARTITIONS]),
}
TWINS = {name: f"CREATE TABLE {name} {COLUMNS} {ROOMY}" for name in ("t2", "t3")}
FILL = (
    f"INSERT INTO {{t}} SELECT r.* FROM generate_series(1, {ROWS}) n, make_row(n) r"
    " ON CONFLICT DO NOTHING"
)

VARIABLES = f"""
\\set t random(0, {len(TABLES) - 1})
\\set other 1 - :t
\\set twin :t + 2
\\set id random(1, {ROWS})
\\set n random(0, 999999)
"""
SNAPSHOT = "BEGIN ISOLATION LEVEL REPEATABLE READ;"
COMPARE = "SELECT keep(compare('table', :n, 't' || :t));"
JOIN = "SELECT keep(compare('join', :n, 't' || :t, 't' || :other));"
WRITE = "UPDATE {} SET amount = -:n * 0.01, k = :n % 23 WHERE id = :id;"
UPDATE = WRITE.format("t:t")
UPDATE_TWINS = f"{WRITE.format('t2')} {WRITE.format('t3')}"
ASYNCHRONOUS = "SET LOCAL synchronous_commit = off;"
VACUUM = "VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF, SKIP_LOCKED)"

# What the standby's clients run, each line a transaction.
STANDBY_SCRIPTS = [
    f"{SNAPSHOT} SELECT * FROM compare('table', {{n}}, 't{{t}}'); END;",
    f"{SNAPSHOT} SELECT * FROM compare('join', {{n}}, 't{{t}}', 't{{other}}'); END;",
    f"{SNAPSHOT} SELECT FROM pg_sleep(0.01); SELECT * FROM compare('table', {{n}}, 't{{t}}'); END;",
    "SELECT * FROM compare('twins', {n}, 't2', 't3');",
]

# pgbench's scripts and their weights. With one mix for all clients, the share of changed pages
# does not depend on the machine's speed.
SCRIPTS = {
    "compare": (300, f"{SNAPSHOT} {COMPARE} END;"),
    "join": (60, f"{SNAPSHOT} {JOIN} END;"),
    # Under READ COMMITTED, where each statement takes a snapshot of its own.
    "join_twins": (40, "SELECT keep(compare('twins', :n, 't' || :twin, 't' || :other + 2));"),
    "old_snapshot": (4, f"{SNAPSHOT} SELECT 1;\n\\sleep 10 ms\n{COMPARE} END;"),
    "own_write": (8, f"{SNAPSHOT} {UPDATE} {COMPARE} END;"),
    "old_join": (2, f"{SNAPSHOT} SELECT 1;\n\\sleep 10 ms\n{JOIN} END;"),
    "own_write_join": (3, f"{SNAPSHOT} {UPDATE} {JOIN} END;"),
    "update": (20, UPDATE),
    "asynchronous": (20, f"BEGIN; {ASYNCHRONOUS} {UPDATE} END;"),
    "slow_update": (4, f"BEGIN; {UPDATE}\n\\sleep 10 ms\nEND;"),
    "update_both": (10, f"BEGIN; {WRITE.format('t0')} {WRITE.format('t1')} END;"),
    "update_twins": (20, f"BEGIN; {UPDATE_TWINS} END;"),
    "asynchronous_twins": (20, f"BEGIN; {ASYNCHRONOUS} {UPDATE_TWINS} END;"),
    "new_string": (15, "UPDATE t:t SET tag = md5(:n::text) WHERE id = :id AND id % 8 = 0;"),
    "rollback": (8, f"BEGIN; {UPDATE} ROLLBACK;"),
    "delete": (8, "DELETE FROM t:t WHERE id = :id;"),
    "insert": (30, "INSERT INTO t:t SELECT * FROM make_row(:id) ON CONFLICT DO NOTHING;"),
    "vacuum": (10, f"{VACUUM} t:t;"),
    "vacuum_twin": (4, f"{VACUUM} t:twin;"),
    "refresh": (5, "SELECT try_refresh('t' || :t);"),
    "refresh_twin": (3, "SELECT try_refresh('t' || :twin);"),
}

# Each entry's statements run one by one, and leave the table as the scripts expect it.
ANY_TABLE = [
    ["ALTER TABLE {t} ADD extra int DEFAULT 7", "ALTER TABLE {t} DROP extra"],
    ["VACUUM FULL {t}"],
    ["BEGIN", "TRUNCATE {t}", FILL, "COMMIT"],
    ["BEGIN", "TRUNCATE {t}", "ROLLBACK"],
    ["ALTER TABLE {t} ALTER k TYPE bigint", "ALTER TABLE {t} ALTER k TYPE int"],
    ["CREATE INDEX extra ON {t} (tag)", "DROP INDEX extra"],
    ["CLUSTER {t} USING {t}_pkey"],
    [f"DELETE FROM {{t}} WHERE id > {ROWS * 3 // 4}", "VACUUM {t}"],
    ["SELECT gpu.uncache('{t}')", "SELECT gpu.cache('{t}', wait => false)"],
    ["BEGIN", "DROP TABLE {t}", "{create}", FILL, "SELECT gpu.cache('{t}')", "COMMIT"],
]
PARTITIONED = [
    [
        "BEGIN",
        "ALTER TABLE t1 DETACH PARTITION p0",
        f"ALTER TABLE t1 ATTACH PARTITION p0 {BOUNDS[0]}",
        "COMMIT",
    ],
    ["BEGIN", "DROP TABLE p1", PARTITIONS[1], FILL.format(t="t1"), "COMMIT"],
    ["SELECT gpu.uncache('p2')"],
    ["VACUUM FULL p3"],
    ["SELECT gpu.cache('p2', wait => false)"],
]
CHANGES = PARTITIONED + [
    [statement.format(t=table, create=create) for statement in statements]
    for statements in ANY_TABLE
    for table, create in TABLES.items()
]
