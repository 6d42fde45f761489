headrace_layer(python_workers PUBLIC headrace_runtime headrace_formats)
# An interpreter then needs no file of ours.
headrace_embed(worker worker/__init__.py worker/wire.py worker/errors.py worker/seeding.py
               worker/encoding.py worker/loading.py worker/serving.py)
