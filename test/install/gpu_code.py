"""Lists the GPU code in a program, as "sm_90" for machine code and "compute_90" for PTX."""

import re
import struct
import sys
from pathlib import Path

FATBIN_HEADER = struct.pack("<IHH", 0xBA55ED50, 1, 16)
KINDS = {1: "compute", 2: "sm"}

program = Path(sys.argv[1]).read_bytes()
found = set()
for header in re.finditer(re.escape(FATBIN_HEADER), program):
    position = header.start() + 16
    end = position + struct.unpack_from("<Q", program, header.end())[0]
    while position < end:
        kind, header_size, size, arch = struct.unpack_from("<H2xIQ12xI", program, position)
        found.add((KINDS[kind], arch))
        position += header_size + size
print(*(f"{kind}_{arch}" for kind, arch in sorted(found)))
