# SPDX-License-Identifier: MIT
project('host', 'c')

heaptally = dependency('heaptally', version: '>= 1.0')
if not get_option('heaptally')
  heaptally = declare_dependency(
    dependencies: heaptally.partial_dependency(compile_args: true),
    compile_args: '-DHTALLY_DISABLE',
  )
endif

executable('host', '../../start.c', dependencies: heaptally)
