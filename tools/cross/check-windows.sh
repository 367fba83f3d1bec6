#!/usr/bin/env bash
# Compile and link every kernel for 64-bit Windows with MinGW, against conda-forge's Python. Nothing is run.
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build/windows

[ -d "$work/python" ] ||
  micromamba create --yes --quiet --prefix "$work/python" --platform win-64 --channel conda-forge --no-deps python=3.11
cp tools/cross/windows-python.json "$work/python"
meson setup --reconfigure "$work/kernels" --cross-file tools/cross/windows.ini \
  -Dpython.build_config="$work/python/windows-python.json" -Dc_args=-Werror=implicit-function-declaration
meson compile -C "$work/kernels"

modules=("$work"/kernels/src/mscfast/_core/*.pyd)
for module in "${modules[@]}"; do
  name=$(basename "$module" .cp311-win_amd64.pyd)
  x86_64-w64-mingw32-objdump --private-headers --disassemble "$module" > "$work/listing"
  grep -qw "PyInit_$name" "$work/listing" || { echo "$name exports no PyInit_$name"; exit 1; }
  if grep -E 'vmov(ap[sd]|dqa(32|64)?) .*[yz]mm.*' "$work/listing" | grep '(%'; then
    echo "$name has aligned moves of wide vectors, which crash on the stack of Windows"
    exit 1
  fi
done
echo "passed: ${#modules[@]} modules link for Windows"
