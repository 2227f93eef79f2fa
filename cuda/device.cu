/*
 * device.cu
 *	  The CUDA back end's start, streams, memory, copies and stopwatch.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <atomic>
#include <vector>

#include "pinned_downloads.cuh"
#include "outbox.cuh"

/* The first whose pools take a maxSize. engine.mk asks the same of the toolkit. */
#define LEAST_DRIVER_VERSION 12020

/* Of the memory free at the start. The rest is for other programs. */
#define DEFAULT_MEMORY_PERCENT 80

/* The driver takes a pool's memory from the device in steps of this size. */
#define POOL_STEP_BYTES (32u << 20)

/* Spinning notices a kernel's end soonest, but many spinners would leave the clients no cores. */
#define MAX_SPINNERS 3

cudaDeviceProp device_properties;

static cudaMemPool_t pool;
static int priorities[2]; /* of ordinary streams, and of those that give way */
static std::atomic<int> n_spinners;
static std::atomic<int> n_with_kernels; /* threads that have not yet waited for theirs */

/* A thread's streams, made when first needed. It changes streams only when its own is empty. */
struct Streams
{
	cudaStream_t streams[2] = {};
	bool gives_way = false;
	bool may_be_busy = false;
	bool has_kernels = false;
	cudaEvent_t alarm = nullptr;

	~Streams()
	{
		for (cudaStream_t stream : streams)
			if (stream != nullptr)
				cudaStreamDestroy(stream);
		if (alarm != nullptr)
			cudaEventDestroy(alarm);
	}
};

static thread_local Streams mine;
static thread_local PinnedDownloads downloads;
static thread_local Outbox outbox;

cudaStream_t
thread_stream(void)
{
	cudaStream_t &stream = mine.streams[mine.gives_way];

	if (stream == nullptr)
		cuda_check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
												priorities[mine.gives_way]),
				   "create a stream");
	mine.may_be_busy = true;
	return stream;
}

struct Stopwatch
{
	bool on = false;
	size_t n_used = 0;
	std::vector<cudaEvent_t> events; /* starts and stops in turn */

	void
	mark()
	{
		if (!on)
			return;
		if (n_used == events.size())
			cuda_check(cudaEventCreate(&events.emplace_back()), "create an event");
		cuda_check(cudaEventRecord(events[n_used++], STREAM), "record an event");
	}

	~Stopwatch()
	{
		for (cudaEvent_t event : events)
			cudaEventDestroy(event);
	}
};

static thread_local Stopwatch stopwatch;

void
cuda_check(cudaError_t error, const char *doing)
{
	if (error == cudaSuccess)
		return;
	warnx("could not %s: %s", doing, cudaGetErrorString(error));
	_Exit(EXIT_FAILURE);
}

Launch::Launch()
{
	if (!mine.has_kernels)
		n_with_kernels++;
	mine.has_kernels = true;
	stopwatch.mark();
}

Launch::~Launch()
{
	cuda_check(cudaGetLastError(), "launch a kernel");
	stopwatch.mark();
}

static void
sleep_until_done(void)
{
	if (mine.alarm == nullptr)
		cuda_check(
			cudaEventCreateWithFlags(&mine.alarm, cudaEventBlockingSync | cudaEventDisableTiming),
			"create an event");
	cuda_check(cudaEventRecord(mine.alarm, STREAM), "run a kernel");
	cuda_check(cudaEventSynchronize(mine.alarm), "run a kernel");
}

/* Copies alone end too soon to be worth a sleep. */
static void
cuda_wait(void)
{
	if (!mine.may_be_busy)
		return;
	if (++n_spinners > MAX_SPINNERS && mine.has_kernels)
	{
		n_spinners--;
		sleep_until_done();
	}
	else
	{
		cuda_check(cudaStreamSynchronize(STREAM), "run a kernel");
		n_spinners--;
	}
	if (mine.has_kernels)
		n_with_kernels--;
	mine.may_be_busy = mine.has_kernels = false;
	downloads.deliver();
	outbox.clear();
}

bool
device_is_idle(void)
{
	return n_with_kernels == 0;
}

static void
cuda_give_way(bool on)
{
	cuda_wait();
	mine.gives_way = on;
}

static __global__ void
trap_kernel(void)
{
	__trap();
}

static void
cuda_trap(void)
{
	trap_kernel<<<1, 1, 0, STREAM>>>();
	cuda_wait();
}

static double
cuda_stopwatch(bool on)
{
	double total = 0;

	if (stopwatch.n_used > 0)
		cuda_wait();
	for (size_t i = 0; i < stopwatch.n_used; i += 2)
	{
		float ms;

		cuda_check(cudaEventElapsedTime(&ms, stopwatch.events[i], stopwatch.events[i + 1]),
				   "time a kernel");
		total += ms;
	}
	stopwatch.n_used = 0;
	stopwatch.on = on;
	return total;
}

/* Strings are read in whole words: see load_bytes(). */
static void *
cuda_allocate(size_t bytes)
{
	void *memory;
	cudaError_t error = cudaMallocFromPoolAsync(&memory, round_up(bytes, 8), pool, STREAM);

	if (error == cudaErrorMemoryAllocation)
	{
		cudaGetLastError();
		return NULL;
	}
	cuda_check(error, "allocate memory");
	return memory;
}

static void
cuda_release(void *memory)
{
	cuda_check(cudaFreeAsync(memory, STREAM), "free memory");
}

/* Memory that cannot be pinned is only slower. */
static void
cuda_pin(void *host, size_t bytes)
{
	if (cudaHostRegister(host, bytes, cudaHostRegisterDefault) != cudaSuccess)
		warnx("could not pin a buffer: %s", cudaGetErrorString(cudaGetLastError()));
}

static void
cuda_unpin(void *host)
{
	if (cudaHostUnregister(host) != cudaSuccess)
		cudaGetLastError();
}

/* The caller may free the source on return, so this either keeps a copy of it or waits. */
static void
cuda_upload(void *to, const void *from, size_t bytes)
{
	const void *kept = outbox.keep(from, bytes);

	cuda_check(
		cudaMemcpyAsync(to, kept != NULL ? kept : from, bytes, cudaMemcpyHostToDevice, STREAM),
		"copy to the device");
	if (kept == NULL)
		cuda_wait();
}

/* A copy to memory that is not pinned would spin until the kernels before it end. */
static void
cuda_download(void *to, const void *from, size_t bytes)
{
	void *pad = downloads.reserve(to, bytes);

	if (pad != NULL)
		to = pad;
	else if (mine.has_kernels)
		cuda_wait();
	cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, STREAM),
			   "copy from the device");
}

static void
cuda_zero(void *memory, size_t bytes)
{
	cuda_check(cudaMemsetAsync(memory, 0, bytes, STREAM), "clear memory");
}

/* Freed memory stays in the pool, as taking it from the driver again costs milliseconds. */
static cudaError_t
create_pool(uint64_t limit)
{
	cudaMemPoolProps properties = {};
	uint64_t keep = UINT64_MAX;

	properties.allocType = cudaMemAllocationTypePinned;
	properties.location.type = cudaMemLocationTypeDevice;
	properties.maxSize = round_up(limit, POOL_STEP_BYTES);

	cudaError_t error = cudaMemPoolCreate(&pool, &properties);

	if (error == cudaSuccess)
		error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);
	return error;
}

cudaError_t
reserve_stack(const void *kernel)
{
	cudaFuncAttributes attributes = {};
	size_t reserved = 0;
	cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);

	if (error == cudaSuccess)
		error = cudaDeviceGetLimit(&reserved, cudaLimitStackSize);
	if (error == cudaSuccess && attributes.localSizeBytes > reserved)
		error = cudaDeviceSetLimit(cudaLimitStackSize, attributes.localSizeBytes);
	return error;
}

static int
driver_version(void)
{
	int version = 0;

	cudaDriverGetVersion(&version);
	return version;
}

/*
 * By default the driver loads a kernel's code and grows the threads' stacks at the first launch.
 * Both take memory outside the pool, and a launch that fails ends the engine. So both happen here,
 * before the free memory is measured.
 */
static cudaError_t
open_device(uint64_t *limit)
{
	size_t free_bytes = 0;
	size_t total_bytes = 0;

	setenv("CUDA_MODULE_LOADING", "EAGER", 0);
	if (driver_version() < LEAST_DRIVER_VERSION)
		return cudaErrorInsufficientDriver;

	cudaError_t error = cudaGetDeviceProperties(&device_properties, 0);

	for (auto start :
		 {cuda_step_start, cuda_filter_start, cuda_group_start, PinnedDownloads::start})
		if (error == cudaSuccess)
			error = start();
	if (error == cudaSuccess)
		error = cudaDeviceGetStreamPriorityRange(&priorities[1], &priorities[0]);
	if (error == cudaSuccess)
		error = cudaMemGetInfo(&free_bytes, &total_bytes);
	*limit =
		*limit == 0 ? free_bytes / 100 * DEFAULT_MEMORY_PERCENT : CORE_MIN(*limit, total_bytes);
	return error == cudaSuccess ? create_pool(*limit) : error;
}

/* What is wrong, and what to do about it. */
static const char *
start_problem(cudaError_t error)
{
	static char text[200];
	int driver = driver_version();

	switch (error)
	{
		case cudaErrorInsufficientDriver:
		case cudaErrorStubLibrary:
		case cudaErrorUnsupportedPtxVersion:
			if (driver == 0)
				return "there is no NVIDIA driver; install one to use a GPU";
			if (driver < LEAST_DRIVER_VERSION)
				return "the NVIDIA driver is too old for CUDA 12.2, which pg_gpu needs; upgrade the driver";
			snprintf(text, sizeof(text),
					 "the NVIDIA driver supports CUDA %d.%d, and pg_gpu was built with %d.%d; "
					 "upgrade the driver, or build pg_gpu with an older CUDA toolkit",
					 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
					 CUDART_VERSION % 1000 / 10);
			return text;
		case cudaErrorSystemDriverMismatch:
			return "the NVIDIA driver's library and kernel module differ in version; reboot, or reinstall the driver";
		case cudaErrorNoDevice:
			return "no GPU is visible; check CUDA_VISIBLE_DEVICES, and that the server's user may open /dev/nvidia*";
		case cudaErrorNoKernelImageForDevice:
			return "pg_gpu was not built for this GPU; build it again with CUDA_ARCH=native";
		default:
			return cudaGetErrorString(error);
	}
}

const char *
cuda_backend_start(Backend *cuda)
{
	uint64_t limit = cuda->memory_limit;
	cudaError_t error = open_device(&limit);

	if (error != cudaSuccess)
		return start_problem(error);

	cuda->kind = DEVICE_CUDA;
	snprintf(cuda->name, sizeof(cuda->name), "%.127s", device_properties.name);
	cuda->memory_limit = limit;
	cuda->gather_span = 16;
	cuda->gather_threads = WARP_THREADS;
	cuda->rank_items = 2048;
	cuda->window_replies = MAX_WINDOW_REPLIES; /* each window costs five launches and a wait */
	cuda->sum_items = 1u << 30;				   /* CUDA 12's CUB counts them in an int */
	cuda->allocate = cuda_allocate;
	cuda->release = cuda_release;
	cuda->pin = cuda_pin;
	cuda->unpin = cuda_unpin;
	cuda->upload = cuda_upload;
	cuda->download = cuda_download;
	cuda->zero = cuda_zero;
	cuda->wait = cuda_wait;
	cuda->give_way = cuda_give_way;
	cuda->trap = cuda_trap;
	cuda->stopwatch = cuda_stopwatch;
	cuda->step = cuda_step;
	cuda->filter = cuda_filter;
	cuda->group = cuda_group;
	cuda->running_sum = cuda_running_sum;
	cuda->sort_pairs = cuda_sort_pairs;
	cuda_add_compiler(cuda);
	return NULL;
}
