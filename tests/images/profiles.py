"""Colour profiles written from the ICC specification, with any gamma."""

import struct

SRGB = ((0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.71410))
P3 = ((0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407))
D50 = (0.9642, 1.0, 0.8249)


def fixed(numbers):
    return struct.pack(">3i", *(round(number * 2**16) for number in numbers))


def profile(gamma, primaries=None):
    """A display profile with these primaries, or a grey one."""
    curve = b"curv" + struct.pack(">4xIH2x", 1, round(gamma * 256))
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(D50)}
    for channel, xyz in zip((b"r", b"g", b"b"), primaries or (), strict=False):
        tags |= {channel + b"XYZ": b"XYZ \0\0\0\0" + fixed(xyz), channel + b"TRC": curve}
    if not primaries:
        tags[b"kTRC"] = curve
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += name + struct.pack(">II", start + len(body), len(content))
        body += content
    kind = b"mntr" + (b"RGB " if primaries else b"GRAY") + b"XYZ "
    header = struct.pack(">I4xI12s12x4s28x12s48x", start + len(body), 0x02100000, kind, b"acsp", fixed(D50))
    return header + table + body
