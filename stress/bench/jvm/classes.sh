#!/bin/bash
# SPDX-License-Identifier: MIT
# What the host for the JVM adds to a start that loads many classes.
# shellcheck source=stress/bench/jvm/jvm.bash
. "${top_srcdir:?}/stress/bench/jvm/jvm.bash"

name='Java loading 10,000 classes'
bench_rounds=15

prepare "$name" Classes || exit 0
program=(Classes 10000)
measure "$name" '<= 1.02' Classes.main
