project(
  'mscfast', 'c',
  meson_version: '>=1.4',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')

# Without contraction every instruction set rounds alike. The two -fno flags let loops with sqrt or a
# comparison vectorise; unlike -ffast-math they change no result.
add_project_arguments(
  cc.get_supported_arguments('-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math'),
  language: 'c',
)
# On Windows, math.h declares M_PI only on request, and Python.h includes it before Cython's code asks.
if host_machine.system() == 'windows'
  add_project_arguments('-D_USE_MATH_DEFINES', language: 'c')
endif

subdir('src/mscfast/_core')

install_subdir(
  'src/mscfast',
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_directories: ['_core'],
)
