#!/bin/bash
# SPDX-License-Identifier: MIT
# What the host for the JVM adds to a program that does nothing but allocate.
# shellcheck source=stress/bench/jvm/jvm.bash
. "${top_srcdir:?}/stress/bench/jvm/jvm.bash"

bench_rounds=5

prepare 'Java, allocating' Allocate || exit 0
for frames in 20 3000; do
	program=(Allocate "$frames" 32)
	measure "Java at $frames frames" '<= 1.03' Allocate.allocate
done
