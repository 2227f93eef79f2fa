/*
 * cpu_compiled.c
 *	  For tests: compiling a GPU's kernels with the host's C compiler, and running their blocks.
 */
#include <dlfcn.h>
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/cpu/cpu.h"
#include "engine/runtime/threads.h"

/* As on a large GPU, but with few blocks, so that each takes several turns at a small table. */
#define BLOCK_BYTES (227u << 10)
#define N_BLOCKS 2

typedef struct Library
{
	void *handle;
	void (*kernel)(const CompiledArguments *given, uint32_t *shared, uint32_t block,
				   uint32_t n_blocks);
	BlockShape shape;
} Library;

typedef struct Blocks
{
	const Library *library;
	const CompiledArguments *arguments;
} Blocks;

static bool
run_compiler(const char *source, const char *library)
{
	const char *command[] = {"cc",	"-xc",	   "-std=gnu11", "-Dalways_inline=unused",
							 "-O1", "-shared", "-fPIC",		 "-fno-strict-aliasing",
							 "-o",	library,   source,		 NULL};
	pid_t child;
	int status;

	return posix_spawnp(&child, command[0], NULL, NULL, (char **) command, environ) == 0 &&
		   waitpid(child, &status, 0) == child && status == 0;
}

static void *
cpu_compile(const char *prelude, const char *text, BlockShape shape)
{
	char source[] = "/tmp/pg_gpu_kernel.XXXXXX";
	char path[sizeof(source) + sizeof(".so")];
	int file = mkstemp(source);
	Library library = {.shape = shape};

	snprintf(path, sizeof(path), "%s.so", source);
	if (file >= 0 && dprintf(file, "%s%s", prelude, text) > 0 && run_compiler(source, path))
		library.handle = dlopen(path, RTLD_NOW);
	close(file);
	unlink(source);
	unlink(path);
	if (library.handle == NULL)
		return NULL;
	library.kernel = dlsym(library.handle, "kernel");
	return host_copy(&library, 1, sizeof(library));
}

static void
cpu_discard(void *kernel)
{
	dlclose(((Library *) kernel)->handle);
	free(kernel);
}

static void
run_block(void *context, uint32_t block)
{
	const Blocks *blocks = context;
	size_t bytes = blocks->library->shape.shared_bytes;
	uint32_t *shared = memset(host_zeroed(bytes + 1, 1), 0xA5, bytes);

	blocks->library->kernel(blocks->arguments, shared, block, N_BLOCKS);
	free(shared);
}

static void
cpu_launch(void *kernel, const CompiledArguments *arguments)
{
	backend.wait();
	threads_run(run_block, &(Blocks){kernel, arguments}, N_BLOCKS);
}

void
cpu_backend_add_compiler(Backend *cpu)
{
	cpu->block_bytes = BLOCK_BYTES;
	cpu->compile = cpu_compile;
	cpu->discard = cpu_discard;
	cpu->launch = cpu_launch;
}
