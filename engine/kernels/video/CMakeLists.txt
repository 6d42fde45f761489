headrace_layer(video PUBLIC headrace_image PRIVATE headrace_ffmpeg)
