/*
 * compiled.cu
 *	  Compiling a kernel's text with NVRTC, and launching the result.
 *
 * NVRTC is found when the engine starts, so that neither a build nor a server needs it.
 */
#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <unistd.h>

#include <string>

#include "launch.cuh"

/* What every thread has without reserve_stack(). A launch that needed more could fail. */
#define DEFAULT_STACK_BYTES 1024

#define IDLE_POLL_US 200
#define MAX_IDLE_POLLS 25000

typedef struct NvrtcProgram *Source;

/* Each returns 0 if it succeeds. */
static struct
{
	int (*create)(Source *, const char *text, const char *name, int, const char **, const char **);
	int (*compile)(Source, int n_options, const char *const *options);
	int (*log_size)(Source, size_t *);
	int (*log)(Source, char *);
	int (*code_size)(Source, size_t *);
	int (*code)(Source, char *);
	int (*destroy)(Source *);
} nvrtc;

static struct
{
	decltype(&cuModuleLoadData) load;
	decltype(&cuModuleUnload) unload;
	decltype(&cuModuleGetFunction) find;
	decltype(&cuFuncGetAttribute) get;
	decltype(&cuFuncSetAttribute) set;
	decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) occupancy;
	decltype(&cuLaunchKernel) launch;
} driver;

struct Module
{
	CUmodule module;
	CUfunction function;
	BlockShape shape;
	uint32_t most_blocks; /* that the device runs at once */
};

template <typename Function>
static bool
bind(void *library, const char *name, Function *function)
{
	return library != NULL && (*function = (Function) dlsym(library, name)) != NULL;
}

/* Empty if it fails. */
static std::string
machine_code(const std::string &text)
{
	std::string arch = "--gpu-architecture=sm_" +
					   std::to_string(device_properties.major * 10 + device_properties.minor);
	const char *options[] = {arch.c_str(), "--std=c++17", "--fmad=false", "--device-int128", "-w"};
	Source source;
	size_t size = 0;

	if (nvrtc.create(&source, text.c_str(), "kernel.cu", 0, NULL, NULL) != 0)
		return {};

	bool compiled = nvrtc.compile(source, sizeof(options) / sizeof(*options), options) == 0;

	(compiled ? nvrtc.code_size : nvrtc.log_size)(source, &size);

	std::string result(size, '\0');

	(compiled ? nvrtc.code : nvrtc.log)(source, result.data());
	nvrtc.destroy(&source);
	if (!compiled)
		warnx("NVRTC could not compile a kernel: %.500s", result.c_str());
	return compiled ? result : std::string();
}

/*
 * To load or unload code, the driver waits for the running kernels, and holds up every other thread
 * meanwhile. So that is done between kernels, unless the device has no pause for several seconds.
 */
static void
await_idle_device(void)
{
	for (int i = 0; i < MAX_IDLE_POLLS && !device_is_idle(); i++)
		usleep(IDLE_POLL_US);
}

static void
cuda_discard(void *kernel)
{
	cuda_check(cudaDeviceSynchronize(), "run a kernel");
	await_idle_device();
	driver.unload(((Module *) kernel)->module);
	delete (Module *) kernel;
}

static void *
cuda_compile(const char *prelude, const char *text, BlockShape shape)
{
	std::string code = machine_code(std::string(prelude) + text);
	Module made = {NULL, NULL, shape, 0};
	int stack_bytes = 0;
	int blocks = 0;

	cuda_check(cudaSetDevice(0), "use the device");
	await_idle_device();
	if (code.empty() || driver.load(&made.module, code.data()) != 0)
		return NULL;
	if (driver.find(&made.function, made.module, "kernel") != 0 ||
		driver.get(&stack_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, made.function) != 0 ||
		driver.set(made.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
				   (int) shape.shared_bytes) != 0 ||
		driver.occupancy(&blocks, made.function, (int) shape.threads, shape.shared_bytes) != 0 ||
		blocks == 0 || stack_bytes > DEFAULT_STACK_BYTES)
	{
		driver.unload(made.module);
		return NULL;
	}
	made.most_blocks = blocks * device_properties.multiProcessorCount;
	return new Module(made);
}

static void
cuda_launch(void *kernel, const CompiledArguments *arguments)
{
	const Module *module = (const Module *) kernel;
	BlockShape shape = module->shape;
	uint64_t blocks =
		divide_up(arguments->source.n_tiles, shape.threads / TILE_STRIPS * TEAM_TURNS);
	void *parameters[] = {(void *) arguments};
	Launch launch;

	/* The runtime's errors have the driver's numbers. */
	cuda_check((cudaError_t) driver.launch(module->function, CORE_MIN(blocks, module->most_blocks),
										   1, 1, shape.threads, 1, 1, shape.shared_bytes, STREAM,
										   parameters, NULL),
			   "launch a compiled kernel");
}

void
cuda_add_compiler(Backend *cuda)
{
	std::string name = "libnvrtc.so." + std::to_string(CUDART_VERSION / 1000);
	void *drivers = dlopen("libcuda.so.1", RTLD_NOW);
	void *compiler = dlopen(name.c_str(), RTLD_LAZY);

	if (!bind(compiler, "nvrtcCreateProgram", &nvrtc.create) ||
		!bind(compiler, "nvrtcCompileProgram", &nvrtc.compile) ||
		!bind(compiler, "nvrtcGetProgramLogSize", &nvrtc.log_size) ||
		!bind(compiler, "nvrtcGetProgramLog", &nvrtc.log) ||
		!bind(compiler, "nvrtcGetCUBINSize", &nvrtc.code_size) ||
		!bind(compiler, "nvrtcGetCUBIN", &nvrtc.code) ||
		!bind(compiler, "nvrtcDestroyProgram", &nvrtc.destroy) ||
		!bind(drivers, "cuModuleLoadData", &driver.load) ||
		!bind(drivers, "cuModuleUnload", &driver.unload) ||
		!bind(drivers, "cuModuleGetFunction", &driver.find) ||
		!bind(drivers, "cuFuncGetAttribute", &driver.get) ||
		!bind(drivers, "cuFuncSetAttribute", &driver.set) ||
		!bind(drivers, "cuOccupancyMaxActiveBlocksPerMultiprocessor", &driver.occupancy) ||
		!bind(drivers, "cuLaunchKernel", &driver.launch))
	{
		warnx("repeated queries are not compiled: %s", dlerror());
		return;
	}
	cuda->block_bytes = device_properties.sharedMemPerBlockOptin;
	cuda->compile = cuda_compile;
	cuda->discard = cuda_discard;
	cuda->launch = cuda_launch;
}
