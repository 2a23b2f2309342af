// A stand-in for the NVIDIA driver: enough of its API for real TensorFlow to list GPUs.
// It runs no kernels. See README.md for the variables that describe the machine.
#include "machine.h"

enum { OK = 0, INVALID_VALUE = 1, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_DEVICE = 101 };

static Gpu visible[MAX_GPUS];
static int visible_count = -1;

// Indices only. As documented for the real driver, the list ends at its first invalid entry.
static int select_visible(const Gpu* installed, int count) {
  const char* cursor = getenv("CUDA_VISIBLE_DEVICES");
  if (!cursor) {
    memcpy(visible, installed, count * sizeof *installed);
    return count;
  }
  int selected = 0;
  while (selected < MAX_GPUS) {
    char* end;
    long index = strtol(cursor, &end, 10);
    if (end == cursor || index < 0 || index >= count) break;
    visible[selected++] = installed[index];
    if (*end != ',') break;
    cursor = end + 1;
  }
  return selected;
}

int cuInit(unsigned flags) {
  const char* fault = setting("STANDIN_INIT", "0");
  if (!strcmp(fault, "crash")) abort();
  while (!strcmp(fault, "hang")) sleep(60);
  if (atoi(fault)) return atoi(fault);
  if (flags) return INVALID_VALUE;
  Gpu installed[MAX_GPUS];
  int count = select_visible(installed, read_installed(installed));
  if (!count || has_mode(0, "mig")) return NO_DEVICE;
  visible_count = count;
  return OK;
}

static int check(int device) {
  if (visible_count < 0) return NOT_INITIALIZED;
  return device >= 0 && device < visible_count ? OK : INVALID_DEVICE;
}

#define REQUIRE(device) \
  if (check(device)) return check(device)

int cuDriverGetVersion(int* version) {
  *version = cuda_version();
  return OK;
}

int cuDeviceGetCount(int* count) {
  REQUIRE(0);
  *count = visible_count;
  return OK;
}

int cuDeviceGet(int* device, int ordinal) {
  REQUIRE(ordinal);
  *device = ordinal;
  return OK;
}

int cuDeviceGetName(char* name, int size, int device) {
  REQUIRE(device);
  snprintf(name, size, "%s", visible[device].name);
  return OK;
}

int cuDeviceGetPCIBusId(char* id, int size, int device) {
  REQUIRE(device);
  snprintf(id, size, "0000:%02x:00.0", visible[device].slot + 1);
  return OK;
}

int cuDeviceGetUuid(char* uuid, int device) {
  REQUIRE(device);
  memset(uuid, 0xa0 + visible[device].slot, 16);
  return OK;
}

int cuDeviceGetUuid_v2(char* uuid, int device) { return cuDeviceGetUuid(uuid, device); }

int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  REQUIRE(device);
  *bytes = (size_t)visible[device].mebibytes << 20;
  return OK;
}

int cuDeviceComputeCapability(int* major, int* minor, int device) {
  REQUIRE(device);
  *major = visible[device].major;
  *minor = visible[device].minor;
  return OK;
}

static int compute_mode(int slot) {
  if (has_mode(slot, "prohibited")) return 2;
  return has_mode(slot, "exclusive") || has_other_program(slot) ? 3 : 0;
}

int refuses_context(int device) {
  return has_mode(visible[device].slot, "prohibited") || has_mode(visible[device].slot, "held");
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  REQUIRE(device);
  switch (attribute) {  // CUdevice_attribute
    case 1:
    case 2:
    case 3: *value = 1024; break;  // threads in a block
    case 4: *value = 64; break;
    case 5:
    case 6:
    case 7: *value = 65535; break;  // grid size
    case 8:
    case 81:
    case 97: *value = 49152; break;  // shared memory
    case 10: *value = 32; break;     // warp size
    case 12:
    case 82: *value = 65536; break;  // registers
    case 13:
    case 36: *value = 1500000; break;  // clocks, kHz
    case 16: *value = 64; break;       // multiprocessors
    case 20: *value = compute_mode(visible[device].slot); break;
    case 100: *value = has_mode(visible[device].slot, "unified"); break;
    case 33: *value = visible[device].slot + 1; break;  // PCI bus
    case 35: *value = has_mode(visible[device].slot, "tcc"); break;
    case 37: *value = 384; break;      // memory bus width
    case 38: *value = 4 << 20; break;  // L2 size
    case 39: *value = 1536; break;     // threads on a multiprocessor
    case 75: *value = visible[device].major; break;
    case 76: *value = visible[device].minor; break;
    case 102: *value = 1; break;  // virtual memory management
    default: *value = 0;
  }
  return OK;
}

int cuGetErrorName(int error, const char** name) {
  switch (error) {
    case 0: *name = "CUDA_SUCCESS"; return OK;
    case 1: *name = "CUDA_ERROR_INVALID_VALUE"; return OK;
    case 2: *name = "CUDA_ERROR_OUT_OF_MEMORY"; return OK;
    case 3: *name = "CUDA_ERROR_NOT_INITIALIZED"; return OK;
    case 34: *name = "CUDA_ERROR_STUB_LIBRARY"; return OK;
    case 100: *name = "CUDA_ERROR_NO_DEVICE"; return OK;
    case 101: *name = "CUDA_ERROR_INVALID_DEVICE"; return OK;
    case 218: *name = "CUDA_ERROR_INVALID_PTX"; return OK;
    case 719: *name = "CUDA_ERROR_LAUNCH_FAILED"; return OK;
    case 802: *name = "CUDA_ERROR_SYSTEM_NOT_READY"; return OK;
    case 803: *name = "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"; return OK;
    case 804: *name = "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE"; return OK;
    case 999: *name = "CUDA_ERROR_UNKNOWN"; return OK;
    default: *name = NULL; return INVALID_VALUE;
  }
}

int cuGetErrorString(int error, const char** text) { return cuGetErrorName(error, text); }
