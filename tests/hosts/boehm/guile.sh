#!/bin/bash
# SPDX-License-Identifier: MIT
# Unmodified Guile under the Boehm host.

# shellcheck source=tests/hosts/boehm/boehm.bash
. "${top_srcdir:?}/tests/hosts/boehm/boehm.bash"
have guile-3.0 || tap_done
need_census

guile=(guile-3.0 --no-auto-compile)
total='(format #t "total ~a~%" (assq-ref (gc-stats) (quote heap-total-allocated)))'

for incremental in '' GC_ENABLE_INCREMENTAL=1; do
	name="sparse vectors${incremental:+, incremental}"
	boehm budget=off env GC_PRINT_STATS=1 $incremental "${guile[@]}" \
		-l "$top_srcdir/examples/fragment.scm" -c "$total"
	is "$name: runs" "$status" 0
	is "$name: vector comes first" "$(pages '.types[0].name')" vector
	between "$name: and pins the heap" "$(of_type vector pinned_pages)" \
		$(($(pages .pages) * 9 / 10)) 10100
	near "$name: live bytes" "$(pages .live_bytes)" "$(in_use)" 2
	is "$name: the counters agree" "$(total 4)" "$(pages .live_bytes)"
	near "$name: all bytes" "$(total 6)" "$(said total)" 1
done
like "a holder is the caller, and not libgc's allocator" \
	"$("$heaptally" profile --profile=allocated --depth=1 -n 1 r.htr 2>&1)" \
	' scm_c_make_vector'

# Each type's bytes grow by those of 20,000 objects, of a known size.
boehm '' "${guile[@]}" -c 1
cp r.htr idle.htr
boehm '' "${guile[@]}" -c '
(use-modules (rnrs bytevectors))
(define point (make-record-type (quote point) (quote (x y z))))
(define (many make)
  (let ((all (make-vector 20000)))
    (do ((i 0 (1+ i))) ((= i 20000) all) (vector-set! all i (make i)))))
(define kept
  (map many
       (list (lambda (i) (cons i i))
             (lambda (i) (make-string 20 #\a))
             exact->inexact
             (lambda (i) (make-bytevector 32 13))
             make-variable
             (lambda (i) (make-struct/no-tail point i i i)))))'
for expected in pair:16 string:32 stringbuf:48 flonum:16 bytevector:64 \
	variable:16 struct:32; do
	type=${expected%:*}
	before=$("$heaptally" pages --json idle.htr 2>/dev/null |
		jq "[.types[] | select(.name == \"$type\").live_bytes] | add // 0")
	near "$type" $(($(of_type "$type" live_bytes) - before)) \
		$((20000 * ${expected#*:})) 10
done

# The threads' stacks must stay small: Guile 3.0.8 can crash by itself if one
# grows while another thread collects. See docs/hosts.md.
boehm sample-bytes=8K,budget=off,census=every "${guile[@]}" -c '
(use-modules (ice-9 threads))
(define (add list sum)
  (if (null? list) sum (add (cdr list) (+ sum (car list)))))
(define (work n)
  (do ((i 0 (1+ i)) (sum 0 (add (iota 1000) sum))) ((= i 100) sum)))
(format #t "sum ~a~%"
  (apply + (map join-thread (map (lambda (n) (begin-thread (work n))) (iota 4)))))'"$total"
is "threads compute the right sum" "$status $(said sum)" "0 $((400 * 499500))" ||
	diag "$err"
# So short a run shows the collector's own tables, which pass no hook.
near "threads: all bytes" "$(total 6)" "$(said total)" 3

launch --host=boehm -O census=off -- "${guile[@]}" \
	-l "$top_srcdir/examples/fragment.scm" -c '
(format #t "~a~%" (getpid))
(force-output)
(while (null? (car (select (list 0) (list) (list) 0 5000))) (iota 500))'
run pages --timeout=50s "$reply"
like "pages PID names what pins a running Guile" "$out" '^Worst pin: +vector'
land

tap_done
