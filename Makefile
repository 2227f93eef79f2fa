EXTENSION = pg_gpu
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" pg_gpu.control)
MODULE_big = pg_gpu
OBJS = $(patsubst %.c,%.o,$(filter-out src/engine/%,$(wildcard src/*.c src/*/*.c src/*/*/*.c)))
DATA = $(wildcard sql/upgrade/pg_gpu--*.sql)
UPGRADES = $(notdir $(patsubst %/,%,$(dir $(wildcard sql/upgrade/*/00_guard.sql))))
DATA_built = $(patsubst %,sql/extension/pg_gpu--%.sql,$(EXTVERSION) $(UPGRADES))

REGRESS = setup $(sort $(patsubst test/regress/sql/%.sql,%,$(wildcard test/regress/sql/*/*.sql)))
ISOLATION = $(sort $(basename $(notdir $(wildcard test/isolation/specs/*.spec))))
REGRESS_PREP = test-databases
REGRESS_OPTS = --use-existing --inputdir=test/regress
ISOLATION_OPTS = --use-existing --inputdir=test/isolation
ENCODING = UTF8

WARNINGS = -Wall -Wextra -Wno-unused-parameter -Wno-declaration-after-statement $(COPT)
PG_CPPFLAGS = -Isrc -idirafter src/common/glibc
PG_CFLAGS = $(WARNINGS) -ffp-contract=off -MMD -MP
EXTRA_CLEAN = $(OBJS:.o=.d) build/flags build/engine pg_gpu_engine

PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))

ifdef PGXS
# The JIT has nothing to inline from here, and bitcode would need clang.
override with_llvm = no
include $(PGXS)
# PGXS names the compiler that built the server, which conda-forge's packages do not bring, and
# a warning that gcc has only from version 14.
CC := $(if $(shell command -v $(firstword $(CC))),$(CC),cc)
override CFLAGS := $(filter-out -Wmissing-variable-declarations,$(CFLAGS))
include src/engine/engine.mk
$(OBJS): build/flags
build/flags: FORCE
	$(call record,$(VERSION) $(CC) $(CFLAGS) $(CPPFLAGS))
-include $(OBJS:.o=.d)
else
all install installcheck:
	$(error $(PG_CONFIG) finds no PostgreSQL server headers: run tools/setup, or set PG_CONFIG)
endif

# Each script is its parts joined.
sql/extension/pg_gpu--$(EXTVERSION).sql: $(sort $(wildcard sql/extension/[0-9]*.sql))
$(foreach step,$(UPGRADES),$(eval \
	sql/extension/pg_gpu--$(step).sql: $(sort $(wildcard sql/upgrade/$(step)/*.sql))))
$(DATA_built):
	cat $^ >$@

.PHONY: test-databases dist deb demo test test-install soak sanitize sanitize-cpu fuzz sqlsmith bench lint

installcheck: export PGOPTIONS += -c track_counts=on
test-databases:
	mkdir -p $(addprefix results/,$(sort $(dir $(REGRESS))))
	$(foreach name,$(CONTRIB_TESTDB) $(ISOLATION_TESTDB),'$(bindir)/psql' -Xq -vON_ERROR_STOP=1 \
		-vdatabase=$(name) -vencoding=$(ENCODING) -f test/regress/include/database.sql postgres &&) true

# The archive for PGXN, from the last commit.
dist:
	git archive --prefix=pg_gpu-$(EXTVERSION)/ -o pg_gpu-$(EXTVERSION).zip HEAD

deb:
	@tools/setup deb
	@tools/deb $(EXTVERSION)

# These install what they need, then work in a throwaway server.
demo test soak sanitize sanitize-cpu bench lint: export PATH := $(CURDIR)/build/venv/bin:$(PATH)

# make demo ROWS=5000000
demo:
	@tools/setup
	@tools/sandbox psql -v rows=$(or $(ROWS),1000000) -f tools/demo.sql

# make test TESTS='regress/plans/* tap'
test:
	@tools/setup test
	@tools/sandbox tools/test.py $(TESTS)

# make soak COMPARISONS=100000
soak:
	@tools/setup
	@tools/sandbox test/soak/soak.py --verbose

# make test-install ROUTES='source pgxn deb upgrade'
test-install:
	@tools/setup test deb install
	@test/install/run $(ROUTES)

# make sanitize TOOL=racecheck
sanitize:
	@tools/setup test
	@tools/sanitize $(or $(TOOL),memcheck) $(TESTS)

# make sanitize-cpu TOOL=thread TESTS='tap/engine/*'
sanitize-cpu:
	@tools/setup test
	@$(foreach tool,$(or $(TOOL),address thread),tools/sanitize-cpu $(tool) $(TESTS) &&) true

# make fuzz SECONDS=600 TARGETS='pb_walk pb_path'
fuzz:
	@tools/setup fuzz
	@tools/fuzz $(or $(SECONDS),30) $(TARGETS)

# make sqlsmith SECONDS=600 SEED=7
sqlsmith:
	@tools/setup sqlsmith
	@tools/sandbox test/differential/smith.py $(if $(SECONDS),--seconds=$(SECONDS))

# make bench ROWS=100000000 OPTIONS='--queries q1 q2'
# make bench OPTIONS='--queries tpch --scale 1'
bench:
	@tools/setup bench
	@bench/run $(if $(ROWS),--rows=$(ROWS)) $(OPTIONS)

lint:
	@tools/setup bench lint
	@tools/lint
