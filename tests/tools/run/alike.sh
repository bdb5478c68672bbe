#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016 # the programs expand these themselves
# Real programs leave the same output, status and files under `heaptally run` as
# they do alone.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

probe=$top_builddir/tests/tools/run/probe
before=(env) # what starts both the program and heaptally
mkdir seed records
seq 60000 | rev >seed/numbers

# outcome COMMAND...: runs it in a fresh copy of seed, and prints all that it left.
outcome() (
	rm -rf work && cp -a seed work && cd work || exit
	timeout 60 "${before[@]}" "$@" <numbers >../.out 2>../.err
	echo "status $?"
	sed 's/^/output /' ../.out
	sed 's/^/error /' ../.err
	cksum ../.out ../.err | sed 's/^/streams /'
	find . -printf 'file %p %y %m %l\n' | sort
	find . -type f -exec cksum {} + | sort -k 3
)

# differences "OPTION..." COMMAND...: from the last outcome alone.
differences() {
	local options allowed='^$'
	read -ra options <<<"$1"
	# That is how children get the preload.
	[[ $1 != *--children* || $2 != "$probe" ]] ||
		allowed='^(output variable (LD_PRELOAD|HEAPTALLY_RUN\w*)=|streams .*out$)'
	rm -f records/*
	outcome "$heaptally" run -q -o "$tmp/records/r.htr" "${options[@]}" -- "${@:2}" >recorded
	diff <(grep -aEv "$allowed" alone) <(grep -aEv "$allowed" recorded)
}

# alike NAME STATUS "HOST..." COMMAND...: malloc is always among the hosts.
alike() {
	local name=$1 want=$2 host options ways=("" --children)
	have "$4" || return
	for host in $3; do
		[[ ! -f $top_builddir/heaptally-$host.so ]] || ways+=("--host=$host")
	done
	shift 3
	outcome "$@" >alone
	is "$name: its status alone" "$(head -n 1 alone)" "status $want" || diag "$(head alone)"
	for options in "${ways[@]}" "-O sample-bytes=4K,budget=off"; do
		none "$name: ${options:-by default}" "$(differences "$options" "$@")"
	done
	ok "$name: was recorded, and no class is negative" test "$(total 6 records/r.htr)" -gt 0 \
		-a -z "$(counters records/r.htr | awk '$1 == "purpose" && $4 < 0')"
}

# A program that looks for the preload differs in one way at a time.
for planted in 'echo x' 'echo x >&2' 'exit 3' 'echo x >new' 'echo x >>numbers' 'chmod 600 numbers'; do
	sly=(sh -c "if grep -q heaptally-malloc /proc/\$\$/maps; then $planted; fi")
	outcome "${sly[@]}" >alone
	ok "a planted difference is seen: $planted" test -n "$(differences "" "${sly[@]}")"
done

alike probe 0 sqlite "$probe"
before=(sh -c 'umask 027; ulimit -Sn 90; ulimit -Ss 1024; exec "$@" 7>seven <&-' sh
	env '--ignore-signal=CHLD,HUP,PIPE' '--block-signal=USR1,TERM')
alike "probe, in odd surroundings" 1 "" "$probe"
before=(env)

alike bash 5 "" bash -c '
trap "echo bye" EXIT; trap "echo caught" USR1; kill -USR1 $$
for fd in 3 9 10 255 511 512 513 1023; do eval "exec $fd>out.$fd; echo $fd >&$fd"; done
exec {fd}<numbers; read -r line <&$fd; echo "$fd $line"
coproc cat; echo ping >&"${COPROC[1]}"; read -r line <&"${COPROC[0]}"; echo "$line"
diff <(head -n 2) <(echo 1); (exit 3) & wait $!; echo $?; exit 5'
alike dash 143 "" dash -c '
exec 4>four; echo a >&4; x=$(head -n 3 | sort -r); echo "$x"
./absent; umask 077; : >private; ln -s private link; kill -TERM $$'

alike perl 0 "" perl -e '
my %h = map { $_ => "x" x ($_ % 500) } 1 .. 20000;
eval { die "caught\n" }; warn $@;
$0 = "a new title, over the environment" x 9;
print length(join "", values %h), `echo child`;
exec "perl", "-e", "print length(q(y) x 900000)"'

# Not a version manager's script in front of it.
python=$(python3 -c 'import sys; print(sys.executable)' 2>/dev/null)
alike python3 0 sqlite "${python:-python3}" -IS -c '
import ctypes, hashlib, os, sqlite3, subprocess, threading
sums = {}
def work(n):
    sums[n] = hashlib.sha1(repr(list(range(n * 9000))).encode()).hexdigest()
threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
[t.start() for t in threads]
[t.join() for t in threads]
if not os.fork():
    os._exit(len(bytearray(1 << 20)) >> 18)
print(sorted(sums.items()), os.wait()[1], subprocess.check_output(["echo", "x"]))
with sqlite3.connect("db") as db:
    db.execute("create table t as select zeroblob(900000)")
os.closerange(3, 2000)
print(len(bytes(1 << 24)), os.open("new", os.O_CREAT))'

cat >seed/pools.py <<'END'
import multiprocessing
def work(n):
    return len(bytearray(n << 20))
if __name__ == "__main__":
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(pool.map(work, range(4)))
END
alike multiprocessing 0 "" "${python:-python3}" -IS pools.py

# memcheck sees the preload as a part of the program that it checks.
if have valgrind objcopy; then
	# valgrind 3.19 gives up on the DWARF 5 that clang writes.
	mkdir bare && cp "$heaptally" bare/
	objcopy --strip-debug "$top_builddir/heaptally-malloc.so" bare/heaptally-malloc.so
	checked=(sh -c 'valgrind -q --error-exitcode=9 true; echo $?')
	outcome "${checked[@]}" >alone
	none "valgrind finds no fault of ours in a child" \
		"$(heaptally=$tmp/bare/heaptally differences --children "${checked[@]}")"
fi

alike sort 0 "" sort --parallel=2 -S 200K -T . -o sorted
alike tar 0 "" tar -czf numbers.tgz numbers
alike xz 0 "" xz -0 -T2 --block-size=100K numbers
alike jq 5 "" jq -Rn '[inputs] | length, (.[:3] | error)'
alike node 7 "" node -e '
const { execSync } = require("child_process"), fs = require("fs");
fs.promises.readFile("numbers").then(text => {
	fs.writeFileSync("packed", require("zlib").gzipSync(text));
	console.log(String(execSync("echo x")));
	process.exitCode = 7;
})'

GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
	GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000' \
	alike git 0 "" sh -c 'git init -q --template= && git add numbers &&
git -c user.name=test -c user.email=test@example.invalid commit -m first &&
git repack -adq && rm .git/index && exec git log --stat'

printf '%s\n' 'all: a.o b.o' '	@./absent' '%.o: ; @echo "int $*(void) { return 1; }" | gcc -O2 -xc -c -o $@ -' >seed/Makefile
MAKEFLAGS='' MAKELEVEL='' alike "make and gcc" 2 "" make -j2

shell_host=
[[ $(ldd "$(command -v sqlite3)" 2>&1) != *libsqlite3* ]] || shell_host=sqlite
alike sqlite3 1 "$shell_host" sqlite3 -init /dev/null db "create table t(a)" \
	".import numbers t" "create index i on t(a)" "select count(*), max(a) from t" "select nothing"

alike lua 1 lua lua5.4 -W -e '
local lines = {}
for line in io.lines() do lines[#lines + 1] = line:rep(2) end
io.open("joined", "w"):write(table.concat(lines)):close()
kept = setmetatable({}, {__gc = function() print("closed") end})
print(io.popen("echo child"):read("a"), debug.gethook())
coroutine.wrap(error)("the end")'

alike guile 3 boehm guile --no-auto-compile -c '
(call-with-output-file "list" (lambda (port) (write (map number->string (iota 20000)) port)))
(gc) (display (system* "true")) (exit 3)'

# Go takes no part of libc unless it has cgo.
if have go; then
	cat >main.go <<-'END'
	package main
	// #include <stdlib.h>
	import "C"
	import ("os"; "os/exec")
	func main() {
		done := make(chan bool)
		for i := 0; i < 4; i++ { go func() { C.free(C.malloc(1 << 22)); done <- true }() }
		for i := 0; i < 4; i++ { <-done }
		text, _ := exec.Command("echo", "x").Output()
		os.WriteFile("made", text, 0600)
		os.Exit(4)
	}
	END
	GOCACHE=$(go env GOCACHE | grep ^/ || echo "$tmp/go") CC=gcc CGO_ENABLED=1 \
		go build -o go-program main.go && alike go 4 "" "$tmp/go-program"
fi

if have rustc; then
	rustc -o rust-program - <<<'fn main() {
		let sum = std::thread::spawn(|| vec![1u64; 1 << 20].iter().sum::<u64>()).join();
		println!("{:?} {:?}", sum, std::process::Command::new("true").status());
		std::process::exit(6)
	}' && alike rust 6 "" "$tmp/rust-program"
fi

tap_done
