#!/bin/bash
# SPDX-License-Identifier: MIT
# nginx, whose workers drop privileges, and one of which buffers a large upload.

# shellcheck source=tests/tools/tree/tree.bash
. "${top_srcdir:?}/tests/tools/tree/tree.bash"

PATH=$PATH:/usr/sbin
have nginx curl python3 || tap_done
port=$(free_port)
cat >nginx.conf <<END
$( ((EUID)) || echo "user nobody $(id -gn nobody);")
daemon off;
worker_processes 3;
pid nginx.pid;
error_log stderr error;
events {}
http {
	access_log off;
	$(printf '%s_temp_path temp;\n' client_body proxy fastcgi uwsgi scgi)
	client_max_body_size 0;
	client_body_buffer_size 128m;
	server {
		listen 127.0.0.1:$port;
		location /upload {
			proxy_pass http://127.0.0.1:$port/;
			proxy_pass_request_body off;
			proxy_set_header Content-Length "";
			add_header Worker \$pid;
		}
		location / { return 200 "\$pid"; }
	}
}
END

get() { curl -sf --noproxy '*' "${@:2}" "http://127.0.0.1:$port/$1"; }
answers() { get '' >/dev/null; }

# Only its own user can enter the folder.
mkdir -m 700 recordings
"$heaptally" run --children -o recordings/ -- nginx -p "$tmp" -e stderr -c nginx.conf 2>summary &
pid=$!
reap "$pid"
ok "it starts" await answers || { diag "$(<summary)"; tap_done; }
truncate -s 64M upload
hungry=$(get upload -T upload -D - -o /dev/null | tr -d '\r' | sed -n 's/^Worker: //p')
ok "a worker takes an upload" test -d "/proc/${hungry:-none}"
if ((EUID)); then
	skip "only root's workers drop privileges"
else
	is "as another user" "$(stat -c %U "/proc/$hungry")" nobody
fi
kill -QUIT "$pid"
ended "$pid"
is "it shuts down in good order" "$status" 0

like "the summary has the master and its workers" "$(<summary)" "^ +processes +4\b"
like "and first names the worker, by its title, and the function" \
	"$(grep -A3 '^Findings' summary | tr -s ' \n' ' ')" \
	"^Findings: [a-z]+ nginx: worker process \($hungry\): ngx_http_read_client_request_body "
between "explain has the upload's size, and a quarter to spare" \
	"$(($(told '.[0].bytes' recordings) >> 20))" 64 80

tap_done
