# Builds pg_gpu_engine, which is installed beside pg_gpu.so.
#
#   NVCC=              leaves the CUDA back end out
#   CUDA_ARCH=90       builds for these compute capabilities alone
#   CUDA_ARCH=native   builds for this machine's GPUs, or with none for the oldest

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
ENGINE_CFLAGS ?= -O2 -g

# Fused multiply-add would round differently from PostgreSQL.
engine_cflags = -std=gnu11 -D_GNU_SOURCE -Isrc -pthread -ffp-contract=off -fno-strict-aliasing \
	-ftree-vectorize $(WARNINGS) -MMD -MP $(ENGINE_CFLAGS)
engine_sources = $(wildcard src/engine/*.c src/engine/*/*.c src/engine/*/*/*.c)
engine_objects = $(patsubst %.c,build/engine/%.o,$(engine_sources)) build/engine/prelude.o

ifneq ($(NVCC),)
# Code for a capability also runs on the later ones of its generation, as 80 does on 86 and 89. An
# older toolkit gets those that it knows.
known_archs := $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code))
CUDA_ARCH ?= $(filter $(known_archs),75 80 90 100 120)
archs := $(CUDA_ARCH)
ifeq ($(archs),native)
present_archs := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null)
archs := $(or $(sort $(filter $(known_archs),$(subst .,,$(present_archs)))),75)
endif

# The driver compiles PTX for any other GPU: the newest, or the oldest for a GPU in between.
engine_nvflags = -std=c++17 -O3 -lineinfo -Isrc --fmad=false -MMD -MP \
	--threads 0 -Xfatbin -compress-all $(if $(filter -Werror,$(COPT)),-Werror all-warnings) \
	-Xcompiler -Wall,-Wextra,-Wno-unused-parameter,-fno-strict-aliasing \
	$(foreach arch,$(archs),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	$(foreach arch,$(sort $(firstword $(archs)) $(lastword $(archs))), \
		-gencode arch=compute_$(arch),code=compute_$(arch))

# Each choice has its own objects, so that "make test" does not discard those of "make".
cuda_build := build/engine/sm$(subst $() ,,$(addprefix _,$(archs)))
engine_cflags += -DWITH_CUDA
engine_objects += $(patsubst cuda/%.cu,$(cuda_build)/%.o,$(wildcard cuda/*.cu))
engine_link = $(NVCC) -cudart static

# The memory pool's maxSize came with CUDA 12.2.
least_cuda = 12.2
cuda_version = $(shell $(NVCC) --version | sed -n 's/.*release \([0-9.]*\).*/\1/p')

$(cuda_build)/flags: FORCE
	@printf '%s\n' $(least_cuda) '$(cuda_version)' | sort -CV || { echo "pg_gpu needs CUDA \
	$(least_cuda) or later, and $(NVCC) is of CUDA $(or $(cuda_version),unknown). Set NVCC to a \
	newer one, or to nothing for a CPU-only build." >&2; exit 1; }
	$(call record,$(NVCC) $(engine_nvflags))

$(cuda_build)/%.o: cuda/%.cu $(cuda_build)/flags
	$(NVCC) $(engine_nvflags) -c -o $@ $<
else
engine_link = $(CC) $(ENGINE_CFLAGS)
endif

all: pg_gpu_engine
install: install-engine
uninstall: uninstall-engine
.PHONY: install-engine uninstall-engine FORCE

pg_gpu_engine: $(engine_objects) build/engine/objects
	$(engine_link) -o $@ $(engine_objects) -lpthread -ldl -lm
	$(if $(NVCC),,@echo "pg_gpu: no nvcc, so this build is CPU-only. Set NVCC to build for a GPU.")

# The recipe of a file that changes when these settings do, so that nothing built outlives them.
record = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@

build/engine/objects: FORCE
	$(call record,$(engine_objects))

build/engine/flags: FORCE
	$(call record,$(engine_cflags))

build/engine/%.o: %.c build/engine/flags
	@mkdir -p $(@D)
	$(CC) $(engine_cflags) -c -o $@ $<

build/engine/prelude.o: src/engine/prelude.awk $(wildcard src/core/*/*.h)
	@mkdir -p $(@D)
	awk -f $< >$(@:.o=.c)
	$(CC) -fPIC -c -o $@ $(@:.o=.c)

# The CPU back end alone under a sanitizer, for tools/sanitize-cpu. Forced inlining would have the
# compiler instrument each routine of src/core once for every caller, which takes minutes.
SANITIZE_CFLAGS ?= -O1 -g1 -Dalways_inline=unused
sanitize_address = -fsanitize=address,undefined -fno-sanitize-recover=all
sanitize_thread = -fsanitize=thread

define sanitized_engine
$(1)_objects = $$(patsubst src/engine/%.c,build/engine/$(1)/%.o,$$(engine_sources)) build/engine/prelude.o

build/engine/$(1)/pg_gpu_engine: $$($(1)_objects)
	$$(CC) $$(sanitize_$(1)) -o $$@ $$^ -lpthread -ldl -lm

build/engine/$(1)/%.o: src/engine/%.c
	@mkdir -p $$(@D)
	$$(CC) $$(filter-out -DWITH_CUDA -Werror,$$(engine_cflags)) -DSANITIZED $$(SANITIZE_CFLAGS) $$(sanitize_$(1)) -c -o $$@ $$<

-include $$($(1)_objects:.o=.d)
endef
$(foreach sanitizer,address thread,$(eval $(call sanitized_engine,$(sanitizer))))

install-engine: pg_gpu_engine installdirs
	$(INSTALL_PROGRAM) $< '$(DESTDIR)$(pkglibdir)/'

uninstall-engine:
	rm -f '$(DESTDIR)$(pkglibdir)/pg_gpu_engine'

-include $(engine_objects:.o=.d)
