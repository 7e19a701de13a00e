/* The shared libraries: name, package, sonames, what it needs, and its version function. */
#include "catalog/packages.h"

/* clang-format off */
#define RENAMED(name, file, package, ...) {name, KIND_LIBRARY, &package_##package, file, __VA_ARGS__}
#define LIBRARY(name, ...) RENAMED(name, "lib" name, __VA_ARGS__)

#define CUPTI_DIRS .dirs = "extras/CUPTI/lib64"
#define CUTENSOR_DIRS .dirs = "lib/1? lib/*-linux-gnu/libcutensor/1?"
#define CUDNN_NEEDS \
    "?cublasLt ?nvrtc ?cudnn_graph ?cudnn_ops ?cudnn_cnn ?cudnn_adv ?cudnn_heuristic " \
    "?cudnn_engines_precompiled ?cudnn_engines_runtime_compiled ?cudnn_engines_tensor_ir ?cudnn_ext " \
    "?cudnn_ops_infer ?cudnn_ops_train ?cudnn_cnn_infer ?cudnn_cnn_train ?cudnn_adv_infer ?cudnn_adv_train"

const struct component catalog_libraries[] = {
    /* The driver. Sonames that end in "*" carry its release. */
    LIBRARY("cuda",           driver,     "1", NULL, "cuDriverGetVersion", CALL_CUDA_CODE, .aliases = "cuda_driver", .flags = REPORTS_API),
    RENAMED("nvml", "libnvidia-ml", driver,     "1", NULL, "nvmlSystemGetDriverVersion", CALL_TEXT),
    RENAMED("ptxjitcompiler", "libnvidia-ptxjitcompiler", driver,     "1"),
    LIBRARY("nvidia-nvvm",    driver,     "4"),
    LIBRARY("cudadebugger",   driver,     "1"),
    LIBRARY("nvidia-gpucomp", driver,     "*"),
    LIBRARY("nvidia-tileiras", driver,     "*"),
    LIBRARY("nvcuvid",        driver,     "1", .aliases = "nvdec"),
    LIBRARY("nvidia-encode",  driver,     "1", .aliases = "nvenc"),
    LIBRARY("nvidia-opticalflow", driver,     "1"),
    LIBRARY("nvidia-opencl",  driver,     "1"),
    LIBRARY("nvidia-cfg",     driver,     "1"),
    LIBRARY("nvidia-allocator", driver,     "1"),
    LIBRARY("nvcudla",        driver,     NULL),

    /* The toolkit. */
    LIBRARY("cudart",         cudart,     "#=12- 11.0=11 #.*=10", NULL, "cudaRuntimeGetVersion", CALL_CUDA_CODE, .aliases = "cuda_runtime"),
    LIBRARY("nvrtc",          nvrtc,      "#=12- 11.2=11 #.*=10-11", "?nvrtc-builtins", "nvrtcVersion", CALL_PAIR),
    LIBRARY("nvrtc-builtins", nvrtc,      "#.*=10-", .flags = SONAME_HAS_MINOR),
    LIBRARY("nvJitLink",      nvjitlink,  "#=12-", NULL, "nvJitLinkVersion", CALL_PAIR),
    LIBRARY("nvfatbin",       nvfatbin,   "#=12-", NULL, "nvFatbinVersion", CALL_PAIR),
    LIBRARY("nvvm",           nvvm,       "4=11- 3=10-11", NULL, "nvvmVersion", CALL_PAIR, .dirs = "nvvm/lib64", .flags = REPORTS_API | NAME_MISLEADS),
    LIBRARY("cublas",         cublas,     "#=10-", "cublasLt", "cublasGetProperty", CALL_PROPERTY),
    LIBRARY("cublasLt",       cublas,     "#=10-", NULL, "cublasLtGetProperty", CALL_PROPERTY),
    LIBRARY("nvblas",         cublas,     "#=10-", "cublasLt cublas"),
    LIBRARY("cufft",          cufft,      "12=13 11=12 10=10-11", "?nvJitLink ?nvrtc", "cufftGetProperty", CALL_PROPERTY),
    LIBRARY("cufftw",         cufft,      "12=13 11=12 10=10-11", "cufft"),
    LIBRARY("curand",         curand,     "10", NULL, "curandGetProperty", CALL_PROPERTY),
    LIBRARY("cusolver",       cusolver,   "12=13 11=11-12 10=10-11", "nvJitLink cusparse=12- cublasLt cublas", "cusolverGetProperty", CALL_PROPERTY),
    LIBRARY("cusolverMg",     cusolver,   "12=13 11=11-12 10=10-11", "nvJitLink cublasLt cublas"),
    LIBRARY("cusparse",       cusparse,   "12=12-13 11=11 10=10", "nvJitLink", "cusparseGetProperty", CALL_PROPERTY),
    LIBRARY("nppc",           npp,        "#=10-", NULL, "nppGetLibVersion", CALL_STRUCT, .aliases = "npp"),
    LIBRARY("nppial",         npp,        "#=10-", "nppc"),
    LIBRARY("nppicc",         npp,        "#=10-", "nppc"),
    LIBRARY("nppidei",        npp,        "#=10-", "nppc"),
    LIBRARY("nppif",          npp,        "#=10-", "nppc"),
    LIBRARY("nppig",          npp,        "#=10-", "nppc"),
    LIBRARY("nppim",          npp,        "#=10-", "nppc"),
    LIBRARY("nppist",         npp,        "#=10-", "nppc"),
    LIBRARY("nppisu",         npp,        "#=10-", "nppc"),
    LIBRARY("nppitc",         npp,        "#=10-", "nppc"),
    LIBRARY("npps",           npp,        "#=10-", "nppc"),
    LIBRARY("nvjpeg",         nvjpeg,     "#=10-", NULL, "nvjpegGetProperty", CALL_PROPERTY),
    LIBRARY("cufile",         cufile,     "0", NULL, "cuFileGetVersion", CALL_CUDA_CODE),
    LIBRARY("cufile_rdma",    cufile,     "1", "cufile"),
    LIBRARY("cupti",          cupti,      "#=12- #.*=10-11", NULL, "cuptiGetVersion", CALL_NUMBER, CUPTI_DIRS, .flags = REPORTS_API | NAME_MISLEADS | NEEDS_DRIVER),
    LIBRARY("nvperf_host",    cupti,      NULL, CUPTI_DIRS),
    LIBRARY("nvperf_target",  cupti,      NULL, CUPTI_DIRS),
    LIBRARY("checkpoint",     cupti,      NULL, CUPTI_DIRS),
    LIBRARY("pcsamplingutil", cupti,      NULL, CUPTI_DIRS),
    LIBRARY("nvToolsExt",     nvtx,       "1=10-12", .aliases = "nvtx", .flags = NAME_MISLEADS),
    LIBRARY("nvtx3interop",   nvtx,       "1=12-", .flags = NAME_MISLEADS),
    LIBRARY("cudla",          cudla,      "1", .flags = NAME_MISLEADS),

    /* cuDNN is a small front that opens its parts on demand. They differ from release to release. */
    LIBRARY("cudnn",          cudnn,      "9 8 7", CUDNN_NEEDS, "cudnnGetVersion", CALL_GIVES_CODE, .flags = SHORT_OLD_CODE),
    LIBRARY("cudnn_graph",    cudnn,      "9", "?nvrtc", "cudnnGetVersion", CALL_GIVES_CODE),
    LIBRARY("cudnn_ops",      cudnn,      "9", "cudnn_graph"),
    LIBRARY("cudnn_cnn",      cudnn,      "9", "cudnn_graph cudnn_ops"),
    LIBRARY("cudnn_adv",      cudnn,      "9", "cudnn_graph cudnn_ops"),
    LIBRARY("cudnn_heuristic", cudnn,      "9", "cudnn_graph"),
    LIBRARY("cudnn_engines_precompiled", cudnn,      "9", "cudnn_graph"),
    LIBRARY("cudnn_engines_runtime_compiled", cudnn,      "9", "cudnn_graph"),
    LIBRARY("cudnn_engines_tensor_ir", cudnn,      "9", "cudnn_graph"),
    LIBRARY("cudnn_ext",      cudnn,      "9"),
    LIBRARY("cudnn_ops_infer", cudnn,      "8"),
    LIBRARY("cudnn_ops_train", cudnn,      "8"),
    LIBRARY("cudnn_cnn_infer", cudnn,      "8"),
    LIBRARY("cudnn_cnn_train", cudnn,      "8"),
    LIBRARY("cudnn_adv_infer", cudnn,      "8"),
    LIBRARY("cudnn_adv_train", cudnn,      "8"),

    /* Other add-ons. */
    LIBRARY("nccl",           nccl,       "2", NULL, "ncclGetVersion", CALL_CODE, .dirs = "build/lib", .flags = SHORT_OLD_CODE),
    LIBRARY("cutensor",       cutensor,   "2 1", "cublasLt", "cutensorGetVersion", CALL_GIVES_CODE, CUTENSOR_DIRS),
    LIBRARY("cutensorMg",     cutensor,   "2 1", "cublasLt cutensor", CUTENSOR_DIRS),
    LIBRARY("cutensorMp",     cutensor,   "2", "cublasLt cudart nccl cutensor", CUTENSOR_DIRS),
    LIBRARY("cusparseLt",     cusparselt, "0", NULL, "cusparseLtGetProperty", CALL_PROPERTY, .dirs = "lib/*-linux-gnu/libcusparseLt/1?"),
    LIBRARY("cudss",          cudss,      "1 0", "cublasLt cublas ?nvrtc", "cudssGetProperty", CALL_PROPERTY, .dirs = "lib/*-linux-gnu/libcudss/1?"),
    LIBRARY("mathdx",         mathdx,     "0", "nvrtc", "mathdxGetVersionEx", CALL_TRIPLE),
    LIBRARY("cublasmp",       cublasmp,   "0", "cublasLt cublas", "cublasMpGetVersion", CALL_CODE),
    LIBRARY("cufftMp",        cufftmp,    "12=13 11=12", "nvshmem_host", "cufftGetProperty", CALL_PROPERTY, .flags = DEEP_BIND),
    LIBRARY("cusolverMp",     cusolvermp, "0", "cublas cudart cusolver nccl"),
    LIBRARY("nvshmem_host",   nvshmem,    "3", NULL, "nvshmemx_vendor_get_version_info", CALL_TRIPLE, .aliases = "nvshmem", .dirs = "lib/*-linux-gnu/nvshmem/1?"),
    LIBRARY("custatevec",     custatevec, "1", "cublasLt cublas", "custatevecGetProperty", CALL_PROPERTY),
    LIBRARY("cutensornet",    cutensornet, "2", "cutensor cublas cusolver", "cutensornetGetVersion", CALL_GIVES_CODE),
    LIBRARY("cudensitymat",   cudensitymat, "0", "nvJitLink cublasLt cublas curand cusparse cusolver cutensor cutensornet", "cudensitymatGetVersion", CALL_GIVES_CODE),
    LIBRARY("cupauliprop",    cupauliprop, "0", NULL, "cupaulipropGetVersion", CALL_GIVES_CODE),
    LIBRARY("custabilizer",   custabilizer, "0", NULL, "custabilizerGetVersion", CALL_GIVES_CODE),
    LIBRARY("nvpl_fftw",      nvpl_fft,   "0"),
    LIBRARY("nvinfer",        tensorrt,   "11 10 8", NULL, "getInferLibVersion", CALL_GIVES_CODE, .aliases = "tensorrt", .dirs = ".", .flags = SHORT_OLD_CODE),
    LIBRARY("nvinfer_plugin", tensorrt,   "11 10 8", .dirs = "."),
    LIBRARY("nvonnxparser",   tensorrt,   "11 10 8", .dirs = "."),
    LIBRARY("nvcomp",         nvcomp,     "6 5"),
    {NULL},
};
/* clang-format on */
