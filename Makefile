EXTENSION = pg_gpu
EXTVERSION = 0.1.0
MODULE_big = pg_gpu
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c $(foreach part,cache executor functions planner,src/$(part)/*.c)))
DATA_built = sql/extension/pg_gpu--$(EXTVERSION).sql
REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))

WARNINGS = -Wall -Wextra -Wno-unused-parameter -Wno-declaration-after-statement
PG_CPPFLAGS = -Isrc
PG_CFLAGS = $(WARNINGS) -ffp-contract=off -MMD -MP
EXTRA_CLEAN = $(OBJS:.o=.d) build/engine pg_gpu_engine

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
# The JIT has nothing to inline from here, and bitcode would need clang.
override with_llvm = no
include $(PGXS)
include src/engine/engine.mk
-include $(OBJS:.o=.d)

$(DATA_built): $(sort $(wildcard sql/extension/[0-9]*.sql))
	cat $^ >$@
