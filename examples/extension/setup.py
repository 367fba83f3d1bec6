"""Build with ``pip install --no-build-isolation .``, where mscfast, Cython and setuptools are installed."""

from Cython.Build import cythonize
from setuptools import setup

import mscfast

setup(ext_modules=cythonize("own_kernels.pyx", include_path=[mscfast.get_include()]))
