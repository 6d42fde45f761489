headrace_tests(image_kernels LINK headrace_image PkgConfig::IMAGE_CODECS PkgConfig::HWY)
