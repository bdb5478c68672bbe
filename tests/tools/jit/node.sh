#!/bin/bash
# SPDX-License-Identifier: MIT
# The real Node.js, with leaks of known sizes and default options.
# shellcheck source=tests/tools/jit/jit.bash
. "${top_srcdir:?}/tests/tools/jit/jit.bash"
have node || tap_done

flags=(--perf-basic-prof --interpreted-frames-native-stack)
# After a collection, V8 may put a function where one of Node's own had been.
reused='( or [^;]*)?'
blamed="^ +2[0-9]{2} MiB .* leakBuffers$reused  leak.js:3"

# Blocks this large are sampled for certain, however the budget thins.
mkdir -p 'my app/node_modules/pool'
cat >'my app/node_modules/pool/index.js' <<'END'
exports.take = function take(size) { return Buffer.alloc(size); };
END
cat >'my app/leak.js' <<'END'
const pool = require('pool');
const kept = [];
function leakBuffers() { for (let i = 0; i < 8; i++) kept.push(Buffer.alloc(32 << 20)); }
class Cache { fill() { for (let i = 0; i < 4; i++) kept.push(pool.take(32 << 20)); } }
function deep(n) { return n ? deep(n - 1) + 1 : kept.push(new Uint8Array(64 << 20)); }
require('fs').writeSync(1, process.pid + '\n');
leakBuffers();
new Cache().fill();
deep(2000);
if (process.argv[2]) process.kill(process.pid, 'SIGKILL');
END

# held REGEX [TARGET]: the MiB that the matching holders had at the peak, rounded
# down to 32, since V8's own few bytes are charged to them too.
held() {
	"$heaptally" export --format=folded --trim --profile=peak "${2-r.htr}" 2>/dev/null |
		awk -v want=";$1$reused [0-9]+\$" '$0 ~ want { sum += $NF }
		END { print int(sum / 2 ^ 25 + 0.25) * 32 }'
}

record -- node "${flags[@]}" 'my app/leak.js'
adopt "$out"
like "the summary blames the function, with its file and line" "$err" "$blamed"
like "and so do the findings" "$err" '^  holder +leakBuffers'
none "with no hint, and nothing unnamed" "$(grep -E 'warning|heaptally run --' <<<"$err" |
	grep -v 'several functions')"
is "Buffer.alloc() takes no blame" "$(held leakBuffers)" 256
is "nor does a package" "$(held fill)" 128
is "a deep stack has its holder" "$(held deep)" 64
stack=$("$heaptally" export --format=folded --profile=peak r.htr 2>/dev/null |
	awk '/;deep[; ]/ && $NF > 2 ^ 25')
is "and every frame" "$(tr ';' '\n' <<<"$stack" | grep -Ecx "deep$reused")" 2001
like "up to libc's" "$stack" '^[^[].*(__libc_start_main|libc\.so).*;deep[; ]'
run export --format=pprof --profile=peak -o r.pb.gz r.htr
ok "pprof gets the names" grep -qa 'my app/leak.js' <(gzip -dc r.pb.gz)
run report -o r.html r.htr
ok "and the report" grep -q leakBuffers r.html
run pack r.htr -o r.htp
rm "$map"
is "a pack has them once the map is gone" "$(held leakBuffers r.htp)" 256

record -- node "${flags[@]}" 'my app/leak.js' die
adopt "$out"
is "after SIGKILL" "$status $(held leakBuffers)" "137 256"

# It has run long enough to be compiled before it leaks.
cat >hot.mjs <<'END'
const kept = [];
function serve(request) {
	if (request < 0) kept.push(Buffer.alloc(32 << 20));
	return request % 7;
}
for (let i = 0; i < 200; i++) serve(i);
for (let i = 0; i < 4; i++) serve(-1);
console.log(process.pid);
END
record -- node --perf-basic-prof --no-baseline-batch-compilation hot.mjs
adopt "$out"
like "a compiled function needs only the map" "$err" "^ +1[23][0-9] MiB .* serve$reused  hot.mjs:2"
like "the other flag is asked for" "$err" 'warning: node ran without --interpreted'

# The hint is run as it stands.
follow() {
	local hint
	hint=$(sed -n '$s/^heaptally: to have Node.js [^:]*: //p' <<<"$err")
	PATH=$top_builddir:$PATH try bash -c "$hint"
	adopt "$out"
	like "$1" "$err" "$blamed"
}
record -- node 'my app/leak.js'
is "without a map, the summary ends with the flags" "${err##*functions: }" \
	"heaptally run -- node ${flags[*]} 'my app/leak.js'"
follow "which work"
printf '#!/usr/bin/env node\nrequire("./my app/leak.js");\n' >tool && chmod +x tool
NODE_OPTIONS=--no-warnings record -- ./tool
like "for a #! script they go in the variable" "$err" \
	": NODE_OPTIONS='--no-warnings ${flags[*]}' heaptally run -- ./tool\$"
follow "which works too"

NODE_OPTIONS=${flags[*]} run run --children -o tree/ -- sh -c 'node "my app/leak.js"; true'
adopt "$out"
like "a child is named by its own map" "$err" "$blamed"

tap_done
