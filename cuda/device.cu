/*
 * device.cu
 *	  The CUDA back end's start, memory, copies and stopwatch.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <vector>

#include "launch.cuh"

/* Of the memory free at the start. The rest is for the pool's slack and for other programs. */
#define DEFAULT_MEMORY_PERCENT 80

cudaDeviceProp device_properties;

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
	stopwatch.mark();
}

Launch::~Launch()
{
	cuda_check(cudaGetLastError(), "launch a kernel");
	stopwatch.mark();
}

static void
cuda_wait(void)
{
	cuda_check(cudaStreamSynchronize(STREAM), "run a kernel");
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

static void *
cuda_allocate(size_t bytes)
{
	void *memory;
	cudaError_t error = cudaMallocAsync(&memory, bytes, STREAM);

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

/* The source is never pinned, so the driver has taken its own copy when this returns. */
static void
cuda_upload(void *to, const void *from, size_t bytes)
{
	cuda_check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, STREAM),
			   "copy to the device");
}

static void
cuda_download(void *to, const void *from, size_t bytes)
{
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
open_device(size_t *free_bytes)
{
	cudaMemPool_t pool;
	uint64_t keep = UINT64_MAX;
	size_t total_bytes;
	cudaError_t error = cudaGetDeviceProperties(&device_properties, 0);

	if (error == cudaSuccess)
		error = cudaMemGetInfo(free_bytes, &total_bytes);
	if (error == cudaSuccess)
		error = cudaDeviceGetDefaultMemPool(&pool, 0);
	if (error == cudaSuccess)
		error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep);
	return error == cudaSuccess ? cuda_group_start() : error;
}

const char *
cuda_backend_start(Backend *cuda)
{
	size_t free_bytes = 0;
	cudaError_t error = open_device(&free_bytes);

	if (error != cudaSuccess)
		return cudaGetErrorString(error);

	cuda->kind = DEVICE_CUDA;
	snprintf(cuda->name, sizeof(cuda->name), "%.127s", device_properties.name);
	cuda->default_memory_limit = free_bytes / 100 * DEFAULT_MEMORY_PERCENT;
	cuda->gather_span = 16;
	cuda->gather_threads = WARP_THREADS;
	cuda->rank_items = 2048;
	cuda->allocate = cuda_allocate;
	cuda->release = cuda_release;
	cuda->pin = cuda_pin;
	cuda->upload = cuda_upload;
	cuda->download = cuda_download;
	cuda->zero = cuda_zero;
	cuda->wait = cuda_wait;
	cuda->stopwatch = cuda_stopwatch;
	cuda->step = cuda_step;
	cuda->filter = cuda_filter;
	cuda->group = cuda_group;
	cuda->running_sum = cuda_running_sum;
	cuda->sort_pairs = cuda_sort_pairs;
	return NULL;
}
