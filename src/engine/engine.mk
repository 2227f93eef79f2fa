# Builds pg_gpu_engine, which is installed beside pg_gpu.so.
#
#   NVCC=           leaves the CUDA back end out
#   CUDA_ARCH=90    builds for these compute capabilities alone

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA_ARCH ?= 75 90
ENGINE_CFLAGS ?= -O2 -g

# Fused multiply-add would round differently from PostgreSQL.
engine_cflags = -std=gnu11 -D_GNU_SOURCE -Isrc -pthread -ffp-contract=off -fno-strict-aliasing \
	$(WARNINGS) -MMD -MP $(ENGINE_CFLAGS)
engine_nvflags = -std=c++17 -O3 -lineinfo -Isrc --fmad=false -MMD -MP \
	-Werror all-warnings -Xcompiler -Wall,-Wextra,-Wno-unused-parameter,-fno-strict-aliasing \
	$(foreach arch,$(CUDA_ARCH),-gencode arch=compute_$(arch),code=[sm_$(arch),compute_$(arch)])
engine_objects = $(patsubst %.c,build/engine/%.o,$(wildcard src/engine/*.c))

ifneq ($(NVCC),)
engine_cflags += -DWITH_CUDA
engine_objects += $(patsubst %.cu,build/engine/%.o,$(wildcard cuda/*.cu))
engine_link = $(NVCC) -cudart static
else
engine_link = $(CC) $(ENGINE_CFLAGS)
endif

all: pg_gpu_engine
install: install-engine
uninstall: uninstall-engine
.PHONY: install-engine uninstall-engine FORCE

pg_gpu_engine: $(engine_objects)
	$(if $(NVCC),,@echo "no nvcc: pg_gpu_engine has the CPU back end only")
	$(engine_link) -o $@ $^ -lpthread -lm

# The recipe of a file that changes when these settings do, so that no object outlives them.
record = @mkdir -p $(@D); echo '$(1)' | cmp -s - $@ || echo '$(1)' >$@

build/engine/flags: FORCE
	$(call record,$(engine_cflags) $(engine_nvflags))

build/engine/%.o: %.c build/engine/flags
	@mkdir -p $(@D)
	$(CC) $(engine_cflags) -c -o $@ $<

build/engine/%.o: %.cu build/engine/flags
	@mkdir -p $(@D)
	$(NVCC) $(engine_nvflags) -c -o $@ $<

install-engine: pg_gpu_engine installdirs
	$(INSTALL_PROGRAM) $< '$(DESTDIR)$(pkglibdir)/'

uninstall-engine:
	rm -f '$(DESTDIR)$(pkglibdir)/pg_gpu_engine'

-include $(engine_objects:.o=.d)
