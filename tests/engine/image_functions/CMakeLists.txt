headrace_tests(image_functions LINK headrace_function headrace_image PkgConfig::IMAGE_CODECS)
target_sources(image_functions_tests PRIVATE ../kernels/image/test_images.cpp)
