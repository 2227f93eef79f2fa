/*
 * without_cuda.c
 *	  What a build without the CUDA toolkit has in place of cuda/.
 */
#include "engine/runtime/backend.h"

#ifndef WITH_CUDA
const char *
cuda_backend_start(Backend *cuda)
{
	return "pg_gpu was built without CUDA; install the CUDA toolkit and build it again";
}
#endif
