// With libcuda.c, enough of a driver and its libraries for real XLA to compile: it searches
// for libdevice and runs the real ptxas. No kernel runs, so results are meaningless. Every function
// that is not here is given an empty body that reports success.
#include <stddef.h>
#include <sys/mman.h>

#include "machine.h"

#ifndef CUDNN_MAJOR
#define CUDNN_MAJOR 9
#endif

#define MAKES_HANDLE(name)                    \
  int name(void** handle) {                   \
    *handle = some_memory(4096); /* NOLINT */ \
    return 0;                                 \
  }

static _Thread_local void* current_context;
static _Thread_local void* linked;
static _Thread_local size_t linked_size;

static void* some_memory(size_t size) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
              0);
}

MAKES_HANDLE(cuDevicePrimaryCtxRetain)
MAKES_HANDLE(cuStreamCreate)
MAKES_HANDLE(cuStreamCreateWithPriority)
MAKES_HANDLE(cuEventCreate)
MAKES_HANDLE(cuModuleLoadFatBinary)
MAKES_HANDLE(cuModuleLoadDataEx)
MAKES_HANDLE(cuModuleGetFunction)
MAKES_HANDLE(cuMemCreate)
MAKES_HANDLE(cudnnCreate)

int cuCtxSetCurrent(void* context) { return current_context = context, 0; }
int cuCtxGetCurrent(void** context) { return *context = current_context, 0; }
int cuCtxGetDevice(int* device) { return *device = 0, 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  return *flags = 0, *active = 0, device;
}
int cuMemGetInfo_v2(size_t* free, size_t* total) { return *free = *total = (size_t)4 << 30U, 0; }
int cuMemAlloc_v2(void** memory, size_t size) { return *memory = some_memory(size), 0; }
int cuMemHostAlloc(void** memory, size_t size) { return cuMemAlloc_v2(memory, size); }
int cuMemAddressReserve(void** memory, size_t size) { return cuMemAlloc_v2(memory, size); }
int cuMemGetAllocationGranularity(size_t* bytes) { return *bytes = 4096, 0; }

// Linking gives back its last input.
int cuLinkAddData_v2(void* state, int kind, void* data, size_t size) {
  return (void)state, (void)kind, linked = data, linked_size = size, 0;
}
int cuLinkAddData(void* state, int kind, void* data, size_t size) {
  return cuLinkAddData_v2(state, kind, data, size);
}
int cuLinkComplete(void* state, void** cubin, size_t* size) {
  return (void)state, *cubin = linked, *size = linked_size, 0;
}

int cuLaunchHostFunc(void* stream, void (*function)(void*), void* data) {
  return (void)stream, function(data), 0;
}
int cuStreamAddCallback(void* stream, void (*function)(void*, int, void*), void* data) {
  return function(stream, 0, data), 0;
}

int cudaGetDeviceCount(int* count) { return *count = 1, 0; }
int cudaGetDevice(int* device) { return *device = 0, 0; }
int cudaRuntimeGetVersion(int* version) { return *version = cuda_version(), 0; }
int cudnnGetProperty(int part, int* value) { return *value = part == 0 ? CUDNN_MAJOR : 99, 0; }
size_t cudnnGetVersion(void) { return CUDNN_MAJOR * 10000 + 9900; }
int cuptiGetVersion(int* version) { return *version = cuda_version() * 10, 0; }
int cudaDeviceGetPCIBusId(char* id, int size, int device) {
  return snprintf(id, size, "0000:%02x:00.0", device + 1), 0;
}
