// `make cuda` puts this header in front of the toolkit's, to adapt
// gorgonia.org/cu without changing it.
#ifndef TENSORCTL_CUDA_H
#define TENSORCTL_CUDA_H

#include_next <cuda.h>

// cu starts CUDA as it is loaded and exits if that fails. Left to tensorctl, it
// starts only for --device=cuda, and a failure is reported like any other.
#ifndef TENSORCTL_CALLS_CUINIT
static inline CUresult tensorctlSkipInit(unsigned int flags) { return CUDA_SUCCESS; }
#define cuInit tensorctlSkipInit
#endif

// CUDA 13 gave these names new signatures. The driver still has the old ones.
#if CUDA_VERSION >= 13000
#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#define cuCtxCreate cuCtxCreate_v2
CUresult CUDAAPI cuCtxCreate_v2(CUcontext *, unsigned int, CUdevice);
CUresult CUDAAPI cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice);
CUresult CUDAAPI cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
CUresult CUDAAPI cuGraphAddDependencies(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t);
CUresult CUDAAPI cuGraphGetEdges(CUgraph, CUgraphNode *, CUgraphNode *, size_t *);
#endif

#endif
