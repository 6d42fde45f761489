headrace_tests(cuda LINK headrace_test_trial headrace_cuda_double headrace_image PkgConfig::IMAGE_CODECS)
target_sources(cuda_tests PRIVATE ../../kernels/image/test_images.cpp)
