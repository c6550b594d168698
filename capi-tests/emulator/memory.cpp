// Device memory. Its addresses lie in a range that the host cannot touch. The bytes are at the same
// offsets of a second range, where each allocation ends against a page that no kernel can touch.

#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "controls.h"
#include "device.h"
#include "state.h"

struct CUmemPoolHandle_st {
  int device;
};

namespace {

constexpr size_t kRange = size_t(1) << 38;
constexpr int kReserve = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

char *at(CUdeviceptr address) {
  return reinterpret_cast<char *>(address);  // NOLINT(performance-no-int-to-ptr)
}
CUdeviceptr address_of(const void *pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

struct Allocation {
  size_t bytes;
  CUcontext context;
  int device;
  CUmemorytype type;
  bool is_managed;
  CUdeviceptr on_device;  // Differs from its key for registered memory.
};

const size_t page = sysconf(_SC_PAGESIZE);
const CUdeviceptr fenced = address_of(mmap(nullptr, 2 * kRange, PROT_NONE, kReserve, -1, 0));
auto &allocations = *new std::map<CUdeviceptr, Allocation>;
// Registered memory, by the address that a device has for it.
auto &aliases = *new std::map<CUdeviceptr, std::pair<CUdeviceptr, size_t>>;
size_t used = page;

bool is_fenced(CUdeviceptr address) { return address - fenced < kRange; }
size_t in_pages(size_t bytes) { return (bytes + page - 1) / page * page; }

// Addresses are never used again, so a use after free faults too.
CUdeviceptr reserve(size_t bytes) {
  used += in_pages(bytes) + page;
  return fenced + used - page - (bytes + 15) / 16 * 16;
}

char *pages_of(CUdeviceptr address) { return at(address / page * page + kRange); }

void release(std::map<CUdeviceptr, Allocation>::iterator allocation) {
  const auto &[address, held] = *allocation;
  if (is_fenced(address) &&
      mmap(pages_of(address), held.bytes, PROT_NONE, kReserve | MAP_FIXED, -1, 0) == MAP_FAILED) {
    emulator::fault("cannot unmap device memory");
  }
  allocations.erase(allocation);
}

CUresult release(CUdeviceptr address) {
  const auto allocation = allocations.find(address);
  if (allocation == allocations.end()) return CUDA_ERROR_INVALID_VALUE;
  release(allocation);
  return CUDA_SUCCESS;
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  memcpy(at(emulator::rebased(to)), at(emulator::rebased(from)), bytes);
  return CUDA_SUCCESS;
}

// Memory that the host and every device address alike.
CUdeviceptr share(size_t bytes, CUmemorytype type, bool is_managed) {
  const CUdeviceptr address = address_of(calloc(bytes, 1));
  CUcontext context = emulator::current();
  allocations[address] = {bytes, context, context->device, type, is_managed, address};
  return address;
}

}  // namespace

CUresult emulator::allocate(CUdeviceptr *address, size_t bytes, CUcontext context, int device) {
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > kRange / 2 || used > kRange / 2 - bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reserve(bytes);
  if (mprotect(pages_of(*address), bytes, PROT_READ | PROT_WRITE)) return CUDA_ERROR_OUT_OF_MEMORY;
  // A NaN and a bad index, for a kernel that reads what nothing wrote. Huge ones stay untouched.
  if (bytes < size_t(1) << 30) memset(at(*address + kRange), 0xff, bytes);
  allocations[*address] = {bytes, context, device, CU_MEMORYTYPE_DEVICE, false, *address};
  return CUDA_SUCCESS;
}

void emulator::free_all_of(CUcontext context) {
  for (auto next = allocations.begin(); next != allocations.end();) {
    if (const auto one = next++; one->second.context == context) release(one);
  }
}

unsigned long long emulator::rebased(unsigned long long word) {
  for (const auto &[alias, host] : aliases) {
    if (word - alias < host.second) return host.first + (word - alias);
    if (word - host.first < host.second)
      fault("a kernel got the host's address of registered memory");
  }
  return is_fenced(word) ? word + kRange : word;
}

void emulator::confine(bool to_current_device) {
  for (const auto &[address, held] : allocations) {
    if (is_fenced(address) && held.device != current()->device) {
      mprotect(pages_of(address), held.bytes,
               to_current_device ? PROT_NONE : PROT_READ | PROT_WRITE);
    }
  }
}

int emulator_allocations() { return static_cast<int>(allocations.size()); }

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  ENTER(kContext);
  return emulator::allocate(address, bytes, emulator::current(), emulator::current()->device);
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER(kContext);
  return release(address);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned) {
  ENTER(kContext);
  *address = share(bytes, CU_MEMORYTYPE_DEVICE, true);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **pointer, size_t bytes) {
  ENTER(kContext);
  *pointer = at(share(bytes, CU_MEMORYTYPE_HOST, false));
  return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *pointer, size_t bytes, unsigned) {
  ENTER(kContext);
  const CUdeviceptr alias = reserve(bytes), host = address_of(pointer);
  CUcontext context = emulator::current();
  aliases[alias] = {host, bytes};
  allocations[host] = {bytes, context, context->device, CU_MEMORYTYPE_HOST, false, alias};
  return CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  ENTER(kInit);
  if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
      properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *pool = new CUmemPoolHandle_st{properties->location.id};
  return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute attribute, void *) {
  ENTER(kInit);
  return attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  ENTER(kContext);
  if (const CUresult status = emulator::enqueue(stream)) return status;
  return emulator::allocate(address, bytes, nullptr, pool->device);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  ENTER(kContext);
  if (const CUresult status = emulator::enqueue(stream)) return status;
  return release(address);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  ENTER(kContext);
  return copy(to, address_of(from), bytes);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  ENTER(kContext);
  return copy(address_of(to), from, bytes);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  ENTER(kContext);
  return copy(to, from, bytes);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream) {
  ENTER(kContext);
  return copy(to, address_of(from), bytes);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream) {
  ENTER(kContext);
  return copy(address_of(to), from, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream) {
  ENTER(kContext);
  memset(at(emulator::rebased(to)), byte, bytes);
  return CUDA_SUCCESS;
}

// Like the real one, it succeeds on memory that it does not know, with null answers.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                CUdeviceptr pointer) {
  ENTER(kInit);
  CUdeviceptr start = 0;
  Allocation held{};
  if (auto found = allocations.upper_bound(pointer); found != allocations.begin()) {
    if (--found; pointer - found->first < found->second.bytes) std::tie(start, held) = *found;
  }
  if (emulator::is_unified()) {
    start = page;
    held = {~page, emulator::current(), 0, CU_MEMORYTYPE_DEVICE, true, start};
  }
  for (unsigned k = 0; k < count; ++k) {
    const auto answer = [&](auto value) { *static_cast<decltype(value) *>(answers[k]) = value; };
    switch (attributes[k]) {
      // clang-format off
      case CU_POINTER_ATTRIBUTE_CONTEXT: answer(held.context); break;
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: answer(unsigned(held.type)); break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED: answer(unsigned(held.is_managed)); break;
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: answer(start ? held.device : -2); break;
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: answer(start ? held.on_device + pointer - start : 0); break;
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: answer(start); break;
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE: answer(held.bytes); break;
      default: return CUDA_ERROR_INVALID_VALUE;
        // clang-format on
    }
  }
  return CUDA_SUCCESS;
}
