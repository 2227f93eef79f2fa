"""Compiles each file with NVRTC, which needs no GPU. Prints its errors, or that it is missing."""

import ctypes
import ctypes.util
import sys
from pathlib import Path

OPTIONS = [b"--gpu-architecture=sm_75", b"--std=c++17", b"--device-int128", b"-w"]

library = ctypes.util.find_library("nvrtc")
if library is None:
    print("missing")
    sys.exit()
nvrtc = ctypes.CDLL(library)
for path in sys.argv[1:]:
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), Path(path).read_bytes(), None, 0, None, None)
    if nvrtc.nvrtcCompileProgram(program, len(OPTIONS), (ctypes.c_char_p * len(OPTIONS))(*OPTIONS)):
        nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(program, log)
        print(f"{path}: {log.value.decode()}")
