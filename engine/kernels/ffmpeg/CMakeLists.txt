# Only its headers: FFmpeg is loaded when first needed, and is in no package of ours.
pkg_check_modules(FFMPEG REQUIRED libavformat>=59 libavcodec libavutil libswscale)
headrace_layer(ffmpeg PUBLIC headrace_core PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(headrace_ffmpeg SYSTEM PUBLIC ${FFMPEG_INCLUDE_DIRS})
