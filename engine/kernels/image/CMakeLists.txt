pkg_check_modules(IMAGE_CODECS REQUIRED IMPORTED_TARGET GLOBAL libjpeg libisal spng libwebp libwebpdemux)
headrace_layer(image PUBLIC headrace_core PRIVATE headrace_ffmpeg PkgConfig::IMAGE_CODECS gif)
headrace_late_library(image tiff tiff)

# stb_image leaves unset the colours that a short palette lacks, and a damaged file may use them.
set_source_files_properties(codecs/bmp.cpp PROPERTIES COMPILE_OPTIONS -ftrivial-auto-var-init=pattern)
