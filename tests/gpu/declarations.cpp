/* Compiles only if what we declare of the driver agrees with NVIDIA's cuda.h, and writes the
 * kernels' sources to files. */
#include <cuda.h>
#include <fstream>

#include "api.h"
#include "gpu/combine.h"
#include "gpu/gather.h"

#define SAME(ours, theirs) static_assert((long)(ours) == (long)(theirs), #ours)

SAME(DRIVER_INVALID_VALUE, CUDA_ERROR_INVALID_VALUE);
SAME(DRIVER_NOT_READY, CUDA_ERROR_NOT_READY);
SAME(POINTER_CONTEXT, CU_POINTER_ATTRIBUTE_CONTEXT);
SAME(POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME(POINTER_SYNC_MEMOPS, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
SAME(POINTER_BUFFER_ID, CU_POINTER_ATTRIBUTE_BUFFER_ID);
SAME(POINTER_IS_MANAGED, CU_POINTER_ATTRIBUTE_IS_MANAGED);
SAME(POINTER_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME(POINTER_IS_IPC_CAPABLE, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE);
SAME(POINTER_RANGE_START, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR);
SAME(POINTER_RANGE_SIZE, CU_POINTER_ATTRIBUTE_RANGE_SIZE);
SAME(DRIVER_MEMORY_HOST, CU_MEMORYTYPE_HOST);
SAME(DRIVER_MEMORY_DEVICE, CU_MEMORYTYPE_DEVICE);
SAME(DRIVER_MEMORY_UNIFIED, CU_MEMORYTYPE_UNIFIED);
SAME(DRIVER_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING);
SAME(DRIVER_EVENT_WITHOUT_TIMING, CU_EVENT_DISABLE_TIMING);
SAME(DRIVER_PINNED_PORTABLE, CU_MEMHOSTALLOC_PORTABLE);
SAME(DRIVER_PINNED_MAPPED, CU_MEMHOSTALLOC_DEVICEMAP);
SAME(DRIVER_IPC_ENABLE_PEERS, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
SAME(DRIVER_CONTEXT_MAP_HOST, CU_CTX_MAP_HOST);
SAME(DRIVER_CONTEXT_SYNC_MEMOPS, CU_CTX_SYNC_MEMOPS);
SAME(DRIVER_ATTACH_GLOBAL, CU_MEM_ATTACH_GLOBAL);
SAME(sizeof(driver_handle), sizeof(CUipcMemHandle));
SAME(sizeof(driver_rows), sizeof(CUDA_MEMCPY2D));

#define SAME_PLACE(ours, theirs) SAME(offsetof(driver_rows, ours), offsetof(CUDA_MEMCPY2D, theirs))
SAME_PLACE(from.memory_type, srcMemoryType);
SAME_PLACE(from.address, srcDevice);
SAME_PLACE(from.pitch, srcPitch);
SAME_PLACE(to.memory_type, dstMemoryType);
SAME_PLACE(to.address, dstDevice);
SAME_PLACE(to.pitch, dstPitch);
SAME_PLACE(width, WidthInBytes);
SAME_PLACE(height, Height);

template <class... Ours, class... Theirs>
constexpr bool agree(int (*)(Ours...), CUresult (*)(Theirs...)) {
    return ((sizeof(Ours) == sizeof(Theirs)) && ...);
}

/* cuda.h turns a name into that of its newest version, so ours must come through unchanged. */
#define TEXT(name) #name
#define COMPARE(member, symbol, parameters)                                                        \
    static_assert(agree((int(*) parameters) nullptr, (decltype(&symbol))nullptr), #symbol);        \
    static_assert(sizeof #symbol == sizeof TEXT(symbol), #symbol);
DRIVER_CALLS(COMPARE)
PROGRAM_CALLS(COMPARE)
COMPARE(context_id, cuCtxGetId, (void *context, unsigned long long *id))
COMPARE(set_flags, cuCtxSetFlags, (unsigned flags))

int main() {
    std::ofstream("gather.ptx") << GATHER_SOURCE;
    for (int i = 0; i < COMBINE_OPS * COMBINE_NUMBERS; i++) {
        char source[COMBINE_SOURCE_SIZE];
        combine_write_source(
            source, {combine_op(i / COMBINE_NUMBERS), combine_number(i % COMBINE_NUMBERS)});
        std::ofstream("combine" + std::to_string(i) + ".ptx") << source;
    }
    return DRIVER_DEFAULT_STREAM != CU_STREAM_LEGACY;
}
